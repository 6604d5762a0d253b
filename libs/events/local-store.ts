import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { HeadList, LogRecord, RecordHead, RecordStore } from './record.js';

const MAX_MEMORY_LENGTH = 32 * 2 ** 20;
const spillFiles = new FinalizationRegistry<number>((descriptor) => closeSync(descriptor));

/** Records for one process. Past a bound, bodies go to a temporary file that has no name and ends with the process. */
export class LocalStore implements RecordStore {
  private readonly allHeads: RecordHead[] = [];
  /** A body, or where it starts and ends in the file. */
  private readonly places: (string | undefined | [number, number])[] = [];
  private memoryLength = 0;
  private descriptor?: number;
  private fileBytes = 0;

  add(records: LogRecord[]): void {
    const spilled: string[] = [];
    for (const { head, body } of records) {
      this.allHeads.push(head);
      if (body === undefined || (this.memoryLength += body.length) <= MAX_MEMORY_LENGTH) this.places.push(body);
      else {
        this.places.push([this.fileBytes, (this.fileBytes += Buffer.byteLength(body))]);
        spilled.push(body);
      }
    }
    if (spilled.length > 0) writeFileSync((this.descriptor ??= this.openFile()), spilled.join(''));
  }

  heads(): HeadList {
    return this.allHeads;
  }

  async bodies(positions: number[]): Promise<(string | undefined)[]> {
    return positions.map((position) => {
      const place = this.places[position];
      if (!Array.isArray(place)) return place;
      const buffer = Buffer.allocUnsafe(place[1] - place[0]);
      readSync(this.descriptor!, buffer, 0, buffer.length, place[0]);
      return buffer.toString();
    });
  }

  private openFile(): number {
    const folder = mkdtempSync(join(tmpdir(), 'relist-'));
    const descriptor = openSync(join(folder, 'bodies'), 'w+', 0o600);
    rmSync(folder, { recursive: true });
    spillFiles.register(this, descriptor);
    return descriptor;
  }
}
