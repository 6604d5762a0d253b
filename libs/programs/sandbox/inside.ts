// The first process in the sandbox. Unix sockets cross network namespaces, so it relays the API in and the metrics out.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { ListenOptions, NetConnectOpts } from 'node:net';
import { constants } from 'node:os';
import { relay } from './relay.js';

export interface InsidePlan {
  command: string[];
  env: Record<string, string>;
  relays: { from: ListenOptions; to: NetConnectOpts }[];
}

const { command, env, relays } = JSON.parse(readFileSync(process.argv[2]!, 'utf8')) as InsidePlan;
await Promise.all(relays.map(({ from, to }) => relay(from, to)));
spawn(command[0]!, command.slice(1), { env, stdio: 'inherit' })
  .on('error', (error: NodeJS.ErrnoException) => {
    const hint = error.code === 'ENOENT' ? ' Its interpreter or dynamic loader may be missing from this machine.' : '';
    console.error(`Cannot run ${command[0]}: ${error.code}.${hint}`);
    process.exit(127);
  })
  .on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal!]));
