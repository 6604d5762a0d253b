import { availableParallelism } from 'node:os';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { InputError, limits } from '#limits';
import type { Remote } from '#processes';
import { Problem } from '../../http/problem.js';
import { LogProcess, stopping } from '../log-process.js';
import { KeyRepository } from '../store/key.repository.js';
import { SegmentRepository } from '../store/segment.repository.js';
import type { Upload } from '../upload.js';
import { WaitingRoom } from '../waiting-room.js';
import { Feed } from './feed.js';
import type { Reading, Received, ServerSide, WriterSide } from './protocol.js';

const MOST_WRITERS = 4;
/** An idle writer that holds more than this is replaced, so that the memory goes to the reader that comes next. */
const MOST_IDLE_MB = 110;
/** A client that takes longer than this over one piece gives its place to one that is waiting. */
const SLOW_PIECE_MS = 2000;

type Writer = LogProcess<WriterSide, ServerSide>;

/** The children that parse and pack records. They are shared, so an upload that stalls keeps none of them from others. */
@Injectable()
export class WriterPool implements OnModuleDestroy {
  private writers: Writer[] = [];
  /** The uploads that writers are reading, by the segment that each fills. */
  private readonly feeds = new Map<string, Feed>();
  private readonly room = new WaitingRoom('to upload');
  private isStopped = false;

  constructor(
    private readonly segments: SegmentRepository,
    private readonly keys: KeyRepository,
  ) {}

  /** An upload gets one of the few places only once its first piece is there, which for most batches is all of it. */
  async receive(segmentId: string, upload: Upload, reading: Reading): Promise<Received & { firstFile?: string }> {
    const feed = new Feed(upload);
    const first = await feed.next();
    if (!first) throw new InputError('The form holds no file. Send the log as a file: curl -F file=@audit.log');
    while (this.feeds.size >= limits.uploads() && !this.isStopped) {
      this.dropSlowest();
      await this.room.wait();
    }
    this.feeds.set(segmentId, feed);
    try {
      const received = await this.run((writer) => writer.receive(segmentId, first, reading));
      if (feed.failure) throw feed.failure;
      return { ...received, firstFile: first.file };
    } catch (error) {
      throw feed.failure ?? error;
    } finally {
      feed.stop(new Error('The upload is over.'));
      this.feeds.delete(segmentId);
      this.room.wakeAll();
    }
  }

  async run<T>(work: (writer: Remote<WriterSide>) => Promise<T>): Promise<T> {
    const writer = this.leastBusy();
    const result = await writer.use(work, { isShared: true });
    const residentMb = await writer.remote.residentMb().catch(() => 0);
    if (writer.users === 0 && residentMb > MOST_IDLE_MB) await writer.dismiss();
    return result;
  }

  async onModuleDestroy(): Promise<void> {
    this.isStopped = true;
    this.room.wakeAll();
    await Promise.all(this.writers.map((writer) => writer.dismiss()));
  }

  private dropSlowest(): void {
    const [slowest] = [...this.feeds.values()]
      .filter(({ failure }) => !failure)
      .sort((a, b) => b.waitedMs - a.waitedMs);
    if (!slowest || slowest.waitedMs < SLOW_PIECE_MS) return;
    const busy = `Others were waiting for one of the ${limits.uploads()} places (RELIST_MAX_UPLOADS)`;
    slowest.stop(new Problem(408, `${busy}, and this upload was the slowest, so nothing was stored. Send it again.`));
  }

  private leastBusy(): Writer {
    if (this.isStopped) throw stopping();
    this.writers = this.writers.filter(({ isUsable }) => isUsable).sort((a, b) => a.users - b.users);
    const [writer] = this.writers;
    const isFull = this.writers.length >= Math.min(availableParallelism(), MOST_WRITERS);
    return writer && (writer.users === 0 || isFull) ? writer : this.start();
  }

  private start(): Writer {
    const writer: Writer = new LogProcess<WriterSide, ServerSide>(new URL('./worker.js', import.meta.url), {
      nextPiece: async (segmentId) => this.feeds.get(segmentId)?.next(),
      stage: (staging) => this.segments.stage(staging),
      heads: (of, after) => this.segments.heads(of, after),
      bodies: (addresses) => this.segments.bodies(addresses),
      keys: (logId, numbers) => this.keys.find(logId, numbers),
    });
    this.writers.push(writer);
    return writer;
  }
}
