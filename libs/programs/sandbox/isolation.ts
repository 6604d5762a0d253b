import { spawnSync } from 'node:child_process';
import { InputError } from '#limits';
import { findExecutable } from '#processes';
import { HOST } from './root.js';

const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';
/** Programs know it under /var/run, which links here. */
const SERVICE_ACCOUNT_FOLDER = '/run/secrets/kubernetes.io/serviceaccount';

// Small images have Perl more often than `ip`. The ioctl is SIOCSIFFLAGS, with IFF_UP and IFF_RUNNING.
const RAISE_LOOPBACK = `ip link set lo up 2>/dev/null ||
  perl -e 'socket(S, 2, 2, 0); $r = pack("Z16 s x22", "lo", 0x41); ioctl(S, 0x8914, $r) or die "cannot raise lo: $!\\n"'`;

// /run holds the sockets of daemons such as Docker's, and a pod's credentials. A network namespace hides neither.
const HIDE_RUN = `mount -n -t tmpfs tmpfs /run && mkdir -p ${SERVICE_ACCOUNT_FOLDER} &&
  { [ -z "$1" ] || cp "$1"/* ${SERVICE_ACCOUNT_FOLDER}; }`;

const ENTER_ROOT = `{ [ -z "$root" ] || { mount -n --rbind / "$root/${HOST}" &&
  set -- chroot "$root" /bin/sh -c 'cd "$0" && exec "$@"' "$PWD" "$@"; }; }`;

const SET_UP = `PATH=${SYSTEM_PATH}; root=$2; { ${RAISE_LOOPBACK}; } && ${HIDE_RUN} && shift 2 && ${ENTER_ROOT} && exec "$@"`;

/** Wraps a command so that it has loopback only, and so that its descendants die with it. */
export type Isolation = (command: string[], serviceAccountFiles: string, root?: string) => string[];

// Root needs no user namespace, and in one it could not read other users' files. Some containers refuse a new /proc.
const USER_FLAGS = process.getuid?.() === 0 ? [[], ['--map-root-user']] : [['--map-root-user']];
const VARIANTS = USER_FLAGS.flatMap((user) => [
  [...user, '--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'],
  [...user, '--net', '--mount'],
]);

let known: Isolation | undefined;

/** Throws where this machine cannot cut a program off. */
export function isolation(): Isolation {
  if (known) return known;
  const unshare = process.platform === 'linux' ? findExecutable('unshare') : undefined;
  let reason = process.platform === 'linux' ? '`unshare` (util-linux) is not on PATH' : 'network namespaces need Linux';
  for (const flags of unshare ? VARIANTS : []) {
    const wrap: Isolation = (command, files, root = '') => [
      unshare!,
      ...flags,
      '/bin/sh',
      '-c',
      SET_UP,
      'relist',
      files,
      root,
      ...command,
    ];
    const attempt = spawnSync(unshare!, wrap(['true'], '').slice(1), { env: {}, encoding: 'utf8', timeout: 30_000 });
    if (attempt.status === 0) return (known = wrap);
    reason = attempt.error?.message ?? (attempt.stderr.trim() || 'unshare failed');
  }
  throw new InputError(
    `Relist cannot cut the program off from the network here: ${reason}. A controller that sees only part of a cluster ` +
      'may delete real DNS records or cloud resources, so it was not started. Run on Linux with user namespaces ' +
      'allowed, or pass --allow-network if the program can do no harm from this machine.',
  );
}
