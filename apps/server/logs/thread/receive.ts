import { countDuplicates, Ingest, type Tally } from '#events';
import { InputError } from '#limits';
import type { Remote } from './channel.js';
import { Draft } from './draft.js';
import type { Host } from './host.js';

export interface Received {
  draft: Draft;
  tally: Tally;
  firstFile?: string;
}

export interface Secrecy {
  secretKey: string;
  keepSecrets: boolean;
}

/** Asks for each piece before the last is parsed, so that the socket is read meanwhile. */
async function* bytesOfFile(host: Remote<Host>): AsyncGenerator<Uint8Array> {
  let next = host.nextBytes();
  for (let bytes = await next; bytes; bytes = await next) {
    next = host.nextBytes();
    next.catch(() => {});
    yield Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }
}

/** Reads the upload's files into a draft. A record that several of them hold is kept once. */
export async function receive(host: Remote<Host>, secrecy: Secrecy): Promise<Received> {
  const ingest = new Ingest(secrecy);
  const draft = new Draft(host);
  const keys = new Set<string>();
  let duplicates = 0;
  const firstFile = await host.nextFile();
  if (firstFile === undefined)
    throw new InputError('The form holds no file. Send the log as a file: curl -F file=@audit.log');
  for (let file: string | undefined = firstFile; file !== undefined; file = await host.nextFile())
    for await (const batch of ingest.read(bytesOfFile(host), file)) {
      const fresh = batch.filter(({ head }) => !keys.has(head.key) && keys.add(head.key));
      duplicates += batch.length - fresh.length;
      await draft.add(fresh);
    }
  if (duplicates > 0) countDuplicates(ingest.tally, duplicates);
  return { draft, tally: ingest.tally, firstFile };
}
