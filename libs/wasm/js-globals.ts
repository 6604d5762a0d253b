import { OPEN_FLAGS, SystemError, type FileStatus, type FileSystem } from './file-system.js';
import type { RandomBytes } from './random.js';

/** What the functions below work on. They hold no state, so a snapshot that refers to them fits any guest. */
export interface System {
  files: FileSystem;
  random: RandomBytes;
}

type JsFunction = (system: System, ...args: never[]) => JsValue | void;

/** All that Go's syscall/js can get hold of. An object is a Map, so no prototype leads to anything real. */
export type JsValue =
  | undefined
  | null
  | boolean
  | number
  | string
  | Uint8Array
  | JsFunction
  | readonly JsValue[]
  | ReadonlyMap<string, JsValue>;

export function jsObject(fields: Record<string, JsValue>): JsValue {
  return new Map(Object.entries(fields));
}

const FOLDER_MODE = 0o040755;
const FILE_MODE = 0o100644;
const NON_ROOT_USER = 65_532;

function statusValue({ inode, isDirectory, size }: FileStatus): JsValue {
  const zeros = ['dev', 'rdev', 'blocks', 'atimeMs', 'mtimeMs', 'ctimeMs'].map((name) => [name, 0]);
  return jsObject({
    ...Object.fromEntries(zeros),
    ino: inode,
    mode: isDirectory ? FOLDER_MODE : FILE_MODE,
    nlink: 1,
    uid: NON_ROOT_USER,
    gid: NON_ROOT_USER,
    size,
    blksize: 4096,
    isDirectory: () => isDirectory,
  });
}

const STANDARD_STREAM: FileStatus = { inode: 0, isDirectory: false, size: 0 };
const ignored: JsFunction = () => undefined;
const ignoredIfPresent: JsFunction = ({ files }, path: string) => void files.stat(path);
const stat: JsFunction = ({ files }, path: string) => statusValue(files.stat(path));

function failing(code: string): JsFunction {
  return () => {
    throw new SystemError(code);
  };
}

type Position = number | null;

// As Node's, but synchronous: the build changes Go's side to match.
const fs = jsObject({
  constants: jsObject(OPEN_FLAGS),
  open: ({ files }, path: string, flags: number) => files.open(path, flags),
  close: ({ files }, descriptor: number) => files.close(descriptor),
  read: ({ files }, descriptor: number, into: Uint8Array, _offset: number, _length: number, position: Position) =>
    descriptor === 0 ? 0 : files.read(descriptor, into, position ?? undefined),
  write: ({ files }, descriptor: number, bytes: Uint8Array, _offset: number, _length: number, position: Position) =>
    files.write(descriptor, bytes, position ?? undefined),
  stat,
  lstat: stat,
  fstat: ({ files }, descriptor: number) => statusValue(descriptor <= 2 ? STANDARD_STREAM : files.statOpen(descriptor)),
  readdir: ({ files }, path: string) => files.list(path),
  mkdir: ({ files }, path: string) => void files.create(path),
  unlink: ({ files }, path: string) => files.removeFile(path),
  rmdir: ({ files }, path: string) => files.removeFolder(path),
  rename: ({ files }, from: string, to: string) => files.rename(from, to),
  truncate: ({ files }, path: string, size: number) => void files.resize(files.stat(path).inode, size),
  ftruncate: ({ files }, descriptor: number, size: number) => void files.resize(files.statOpen(descriptor).inode, size),
  fsync: ignored,
  fchmod: ignored,
  fchown: ignored,
  chmod: ignoredIfPresent,
  chown: ignoredIfPresent,
  lchown: ignoredIfPresent,
  utimes: ignoredIfPresent,
  readlink: failing('EINVAL'),
  link: failing('ENOSYS'),
  symlink: failing('ENOSYS'),
});

const process = jsObject({
  pid: 1,
  ppid: 0,
  getuid: () => NON_ROOT_USER,
  geteuid: () => NON_ROOT_USER,
  getgid: () => NON_ROOT_USER,
  getegid: () => NON_ROOT_USER,
  getgroups: () => [],
  umask: () => 0o022,
  cwd: ({ files }) => files.folder,
  chdir: ({ files }, path: string) => {
    if (!files.stat(path).isDirectory) throw new SystemError('ENOTDIR');
    files.folder = files.resolve(path);
  },
});

export const JS_GLOBAL = jsObject({
  fs,
  process,
  path: jsObject({ resolve: ({ files }, path: string) => files.resolve(path) }),
  crypto: jsObject({ getRandomValues: ({ random }, bytes: Uint8Array) => void random.fill(bytes) }),
  Uint8Array: (_system, size: number) => new Uint8Array(size),
  Object: () => jsObject({}),
  Array: () => [],
});

/** What Go knows as its own glue code. The host never calls back, so a callback is a function that does nothing. */
export const JS_GLUE = jsObject({ _makeFuncWrapper: () => ignored });
