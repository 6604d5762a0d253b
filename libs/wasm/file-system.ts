import { posix } from 'node:path';

/** What Go turns into an errno. */
export class SystemError extends Error {
  constructor(readonly code: string) {
    super(code);
  }
}

export const OPEN_FLAGS = {
  O_WRONLY: 0o1,
  O_RDWR: 0o2,
  O_CREAT: 0o100,
  O_EXCL: 0o200,
  O_TRUNC: 0o1000,
  O_APPEND: 0o2000,
  O_DIRECTORY: 0o200000,
};

export interface FileStatus {
  inode: number;
  isDirectory: boolean;
  size: number;
}

interface Descriptor {
  readonly inode: number;
  readonly position: number;
  readonly appends: boolean;
}

const MAX_WRITTEN_BYTES = 256 * 2 ** 20;
const MAX_ENTRIES = 100_000;
const FIRST_DESCRIPTOR = 3;
const EMPTY = Buffer.alloc(0);

/** Files and folders in memory. There are no links, owners, permissions or times. */
export class FileSystem {
  private inodes = new Map<string, number>([['/', 0]]);
  /** Folders have none. */
  private contents = new Map<number, Buffer>();
  private descriptors = new Map<number, Descriptor>();
  /** The files whose buffer no copy shares, and which can therefore be changed in place. */
  private readonly unshared = new Set<number>();
  private lastInode = 0;
  private writtenBytes = 0;
  folder = '/';

  static of(files: Record<string, string | Uint8Array>, folders: readonly string[]): FileSystem {
    const system = new FileSystem();
    for (const folder of folders) system.addFolders(folder);
    for (const [path, content] of Object.entries(files)) {
      system.addFolders(posix.dirname(path));
      system.contents.set(system.add(system.resolve(path)), Buffer.from(content));
    }
    return system;
  }

  copy(): FileSystem {
    this.unshared.clear();
    const copy = new FileSystem();
    copy.inodes = new Map(this.inodes);
    copy.contents = new Map(this.contents);
    copy.descriptors = new Map(this.descriptors);
    copy.lastInode = this.lastInode;
    copy.writtenBytes = this.writtenBytes;
    copy.folder = this.folder;
    return copy;
  }

  resolve(path: string): string {
    return posix.resolve(this.folder, path);
  }

  open(path: string, flags: number): number {
    const has = (flag: keyof typeof OPEN_FLAGS): boolean => (flags & OPEN_FLAGS[flag]) !== 0;
    if (this.descriptors.size >= MAX_ENTRIES) throw new SystemError('EMFILE');
    if (has('O_CREAT') && (has('O_EXCL') || !this.inodes.has(this.resolve(path)))) {
      this.contents.set(this.create(path), EMPTY);
    }
    const { inode, isDirectory } = this.stat(path);
    if (isDirectory && (has('O_WRONLY') || has('O_RDWR'))) throw new SystemError('EISDIR');
    if (!isDirectory && has('O_DIRECTORY')) throw new SystemError('ENOTDIR');
    if (has('O_TRUNC')) this.resize(inode, 0);
    let descriptor = FIRST_DESCRIPTOR;
    while (this.descriptors.has(descriptor)) descriptor++;
    this.descriptors.set(descriptor, { inode, position: 0, appends: has('O_APPEND') });
    return descriptor;
  }

  close(descriptor: number): void {
    this.descriptors.delete(descriptor);
  }

  /** Without a position, it reads on from the last read or write. */
  read(descriptor: number, into: Uint8Array, position?: number): number {
    const open = this.opened(descriptor);
    const start = position ?? open.position;
    const count = this.contentOf(open.inode).subarray(start).copy(into);
    if (position === undefined) this.descriptors.set(descriptor, { ...open, position: start + count });
    return count;
  }

  write(descriptor: number, bytes: Uint8Array, position?: number): number {
    const open = this.opened(descriptor);
    const size = this.contentOf(open.inode).length;
    const start = open.appends ? size : (position ?? open.position);
    const end = start + bytes.length;
    this.resize(open.inode, Math.max(size, end)).set(bytes, start);
    if (position === undefined) this.descriptors.set(descriptor, { ...open, position: end });
    return bytes.length;
  }

  stat(path: string): FileStatus {
    const inode = this.inodes.get(this.resolve(path));
    if (inode === undefined) throw new SystemError('ENOENT');
    return this.statusOf(inode);
  }

  statOpen(descriptor: number): FileStatus {
    return this.statusOf(this.opened(descriptor).inode);
  }

  list(path: string): string[] {
    if (!this.stat(path).isDirectory) throw new SystemError('ENOTDIR');
    const folder = this.resolve(path);
    const children = [...this.inodes.keys()].filter((each) => each !== '/' && posix.dirname(each) === folder);
    return children.map((each) => posix.basename(each)).sort();
  }

  /** Makes an entry, which is a folder until it gets content. */
  create(path: string): number {
    const resolved = this.resolve(path);
    if (this.inodes.has(resolved)) throw new SystemError('EEXIST');
    if (!this.stat(posix.dirname(resolved)).isDirectory) throw new SystemError('ENOTDIR');
    if (this.lastInode >= MAX_ENTRIES) throw new SystemError('ENOSPC');
    return this.add(resolved);
  }

  removeFile(path: string): void {
    if (this.stat(path).isDirectory) throw new SystemError('EISDIR');
    this.inodes.delete(this.resolve(path));
  }

  removeFolder(path: string): void {
    if (this.list(path).length > 0) throw new SystemError('ENOTEMPTY');
    this.inodes.delete(this.resolve(path));
  }

  rename(from: string, to: string): void {
    this.stat(from);
    const source = this.resolve(from);
    const target = this.resolve(to);
    this.stat(posix.dirname(target));
    for (const [path, inode] of [...this.inodes]) {
      if (path !== source && !path.startsWith(`${source}/`)) continue;
      this.inodes.delete(path);
      this.inodes.set(target + path.slice(source.length), inode);
    }
  }

  /** Returns the content, ready to be written to. Its buffer has room to spare, so that appending stays cheap. */
  resize(inode: number, size: number): Buffer {
    const content = this.contentOf(inode);
    const growth = Math.max(0, size - content.length);
    if (this.writtenBytes + growth > MAX_WRITTEN_BYTES) throw new SystemError('ENOSPC');
    this.writtenBytes += growth;
    const fitsInPlace = this.unshared.has(inode) && size >= content.length && size <= content.buffer.byteLength;
    const resized = Buffer.from(fitsInPlace ? content.buffer : new ArrayBuffer(size * 2), 0, size);
    if (!fitsInPlace) content.copy(resized);
    this.contents.set(inode, resized);
    this.unshared.add(inode);
    return resized;
  }

  private add(resolved: string): number {
    this.lastInode++;
    this.inodes.set(resolved, this.lastInode);
    return this.lastInode;
  }

  private addFolders(path: string): void {
    for (let folder = this.resolve(path); !this.inodes.has(folder); folder = posix.dirname(folder)) this.add(folder);
  }

  private statusOf(inode: number): FileStatus {
    const content = this.contents.get(inode);
    return { inode, isDirectory: !content, size: content?.length ?? 0 };
  }

  private contentOf(inode: number): Buffer {
    const content = this.contents.get(inode);
    if (!content) throw new SystemError('EISDIR');
    return content;
  }

  private opened(descriptor: number): Descriptor {
    const open = this.descriptors.get(descriptor);
    if (!open) throw new SystemError('EBADF');
    return open;
  }
}
