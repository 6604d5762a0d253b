import { countDuplicates, Ingest } from '#events';
import { InputError } from '#limits';
import type { Remote } from '#processes';
import { Draft } from './draft.js';
import type { Host, Remarks } from './host.js';

export interface Received extends Remarks {
  draft: Draft;
  firstFile?: string;
}

export interface Reading {
  secretKey: string;
  keepSecrets: boolean;
  sourceCluster?: string;
}

const PIECES_AHEAD = 4;

/** Asks for pieces ahead, so that the socket is read while one is parsed. */
async function* bytesOfFile(host: Remote<Host>): AsyncGenerator<Uint8Array> {
  const ask = (): Promise<Uint8Array | undefined> => {
    const piece = host.nextBytes();
    piece.catch(() => {});
    return piece;
  };
  const asked = Array.from({ length: PIECES_AHEAD }, ask);
  for (let bytes = await asked.shift(); bytes; bytes = await asked.shift()) {
    asked.push(ask());
    yield Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }
}

/** Reads the upload's files into a draft. A record that several of them hold is kept once. */
export async function receive(host: Remote<Host>, reading: Reading, isAppend = false): Promise<Received> {
  const ingest = new Ingest(reading);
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
  // A batch may well hold nothing of the chosen cluster. It is checked together with the log that it joins.
  if (!isAppend) ingest.finish();
  if (duplicates > 0) countDuplicates(ingest.tally, duplicates);
  return { draft, kubernetesEvents: ingest.takeKubernetesEvents(), tally: ingest.tally, firstFile };
}
