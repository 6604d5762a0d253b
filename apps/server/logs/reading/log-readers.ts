import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { History, Stretch } from '#events';
import { limits } from '#limits';
import { LogProcess, stopping } from '../log-process.js';
import type { Snapshot } from '../store/blocks.js';
import { LogRepository } from '../store/log.repository.js';
import { SegmentRepository } from '../store/segment.repository.js';
import { WaitingRoom } from '../waiting-room.js';
import type { Asking, ReaderSide, ServerSide } from './protocol.js';
import type { EventChunk } from './event-chunks.js';
import type { QuestionName, Questions } from './questions.js';

/** An index of fewer records is rebuilt sooner than a new process starts. */
const CHEAP_RECORDS = 5000;
/**
 * A reader's heap is large and lasts, so it is kept closer to what is in use than a writer's. The young generation
 * takes three semi-spaces, which by default are 16 MiB each.
 */
const HEAP_FLAGS = ['--heap-growing-percent=10', '--max-semi-space-size=4'];

type Args<Name extends QuestionName> = Parameters<Questions[Name]> extends [History, ...infer Rest] ? Rest : never;
type Answer<Name extends QuestionName> = Awaited<ReturnType<Questions[Name]>>;

export type Deliver = (chunk: EventChunk) => Promise<void> | void;

interface Reader {
  process: LogProcess<ReaderSide, ServerSide>;
  logId: string;
  heldRecords: number;
}

/**
 * The way in which logs are read. Questions about one log go to one child, which keeps that log's index in memory. It
 * serves one log at a time, so a log that exhausts it harms no other. It never waits for a client.
 */
@Injectable()
export class LogReaders implements OnModuleDestroy {
  /** Least recently used first. */
  private readers: Reader[] = [];
  private readonly room = new WaitingRoom('to read a log');
  private readonly recipients = new Map<number, Deliver>();
  private nextRecipient = 0;
  private isStopped = false;

  constructor(
    private readonly logs: LogRepository,
    private readonly segments: SegmentRepository,
  ) {}

  /** Of exactly this snapshot. */
  ask<Name extends QuestionName>(snapshot: Snapshot, name: Name, ...args: Args<Name>): Promise<Answer<Name>> {
    return this.answer({ snapshot, isLatest: false, name, args });
  }

  /** Of the log as it is now, though a very large one that is growing may lag. */
  async askLatest<Name extends QuestionName>(logId: string, name: Name, ...args: Args<Name>): Promise<Answer<Name>> {
    return this.answer<Answer<Name>>({ snapshot: await this.logs.snapshot(logId), isLatest: true, name, args });
  }

  /** Hands the events of some kinds to `deliver`, a chunk at a time. */
  async send(snapshot: Snapshot, kinds: readonly string[], deliver: Deliver, stretch?: Stretch): Promise<void> {
    const recipient = this.nextRecipient++;
    this.recipients.set(recipient, deliver);
    try {
      await this.ask(snapshot, 'send', recipient, kinds, stretch);
    } finally {
      this.recipients.delete(recipient);
    }
  }

  /** Frees the memory that is held for a log that is gone. */
  forget(logId: string): void {
    const reader = this.readers.find((each) => each.logId === logId);
    if (reader && reader.process.users === 0 && reader.heldRecords > CHEAP_RECORDS) void reader.process.dismiss();
  }

  async onModuleDestroy(): Promise<void> {
    this.isStopped = true;
    this.room.wakeAll();
    await Promise.all(this.readers.map(({ process }) => process.dismiss()));
  }

  private async answer<T>(asking: Asking): Promise<T> {
    const { logId } = asking.snapshot;
    let reader = this.claim(logId);
    while (!reader) {
      await this.room.wait();
      reader = this.claim(logId);
    }
    try {
      const { answer, heldRecords } = await reader.process.use((remote) => remote.ask(asking));
      reader.heldRecords = heldRecords;
      return answer as T;
    } finally {
      this.room.wakeAll();
    }
  }

  private claim(logId: string): Reader | undefined {
    if (this.isStopped) throw stopping();
    const usable = this.readers.filter(({ process }) => process.isUsable);
    const idle = usable.filter(({ process }) => process.users === 0);
    const reader =
      usable.find((each) => each.logId === logId) ??
      idle.find(({ heldRecords }) => heldRecords < CHEAP_RECORDS) ??
      (usable.length < limits.logThreads() ? this.start() : idle[0]);
    if (!reader) return undefined;
    reader.logId = logId;
    this.readers = [...usable.filter((other) => other !== reader), reader];
    return reader;
  }

  private start(): Reader {
    const server: ServerSide = {
      heads: (of, after) => this.segments.heads(of, after),
      bodies: (addresses) => this.segments.bodies(addresses),
      deliver: (recipient, chunk) => this.recipients.get(recipient)?.(chunk),
    };
    const process = new LogProcess<ReaderSide, ServerSide>(new URL('./worker.js', import.meta.url), server, HEAP_FLAGS);
    return { process, logId: '', heldRecords: 0 };
  }
}
