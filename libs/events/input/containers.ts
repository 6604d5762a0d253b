import { LimitError } from '#limits';
import { tarMembers, zipMembers, type Member } from './archives.js';
import { gunzip } from './gzip.js';
import { peek, type Bytes } from './peek.js';

export interface PlainFile extends Member {
  /** Found in an archive, where files that are not logs are to be expected. */
  archived: boolean;
}

export interface Unpacking {
  warn(warning: string): void;
  /** Holds each layer of an upload to the limit on its size. */
  count(bytes: Bytes, layer: number): Bytes;
}

const MAX_LAYERS = 6;

/** The files inside any layers of gzip, tar and zip, told apart by content and never by name. */
export async function* plainFiles(file: PlainFile, unpacking: Unpacking, layers = 0): AsyncIterable<PlainFile> {
  const { name } = file;
  if (layers > MAX_LAYERS) throw new LimitError(`${name} is past the limit of ${MAX_LAYERS} nested archives.`);
  const { start, bytes } = await peek(unpacking.count(file.bytes, layers), 512);
  const onDamage = (): void =>
    unpacking.warn(`${name}: the archive is damaged or cut short. Only what comes before the damage was read.`);
  if (start[0] === 0x1f && start[1] === 0x8b) {
    yield* plainFiles({ ...file, bytes: gunzip(bytes, name, onDamage) }, unpacking, layers + 1);
    return;
  }
  const isZip = start.toString('latin1', 0, 4) === 'PK\x03\x04';
  if (!isZip && !/^ustar(\0| {2}\0)/.test(start.toString('latin1', 257, 265))) {
    yield { ...file, bytes };
    return;
  }
  const members = isZip ? zipMembers(bytes, name, onDamage) : tarMembers(bytes, onDamage);
  for await (const member of members) {
    if (isArchiverLitter(member.name)) continue;
    const path = `${name}/${member.name.replace(/^\.\//, '')}`;
    yield* plainFiles({ name: path, bytes: member.bytes, archived: true }, unpacking, layers + 1);
  }
}

/** What macOS adds to folders and archives. */
export function isArchiverLitter(path: string): boolean {
  return /(^|\/)(__MACOSX\/|\._|\.DS_Store$)/.test(path);
}
