import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { scratchFolder } from './cli.js';

/** Debian keeps the server's programs off the PATH. */
function programFolder(): string {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, 'bin')) : [];
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...versions];
  const found = folders.find((folder) => ['initdb', 'createdb'].every((name) => existsSync(join(folder, name))));
  if (!found) throw new Error('These tests need PostgreSQL: install it, or put its initdb on the PATH.');
  return found;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A PostgreSQL server of the test's own. It refuses to run as root, so root runs it as `nobody`. */
export async function startPostgres(password?: string) {
  const programs = programFolder();
  const folder = scratchFolder();
  const nobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid?.() === 0 ? { uid: nobody('-u'), gid: nobody('-g') } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const settings = { ...user, cwd: folder, env: { LC_ALL: 'C' } };
  const data = join(folder, 'data');
  if (password) writeFileSync(join(folder, 'password'), password);
  const access = password ? ['-A', 'scram-sha-256', '--pwfile=password'] : ['-A', 'trust'];
  execFileSync(join(programs, 'initdb'), ['-D', data, '-U', 'relist', ...access, '-E', 'UTF8', '-N'], settings);
  const port = String(await freePort());
  const child = spawn(join(programs, 'postgres'), ['-D', data, '-h', '127.0.0.1', '-p', port, '-k', ''], settings);
  const exited = once(child, 'close');
  await new Promise<void>((resolve, reject) => {
    let output = '';
    child.stderr.on('data', (chunk) => (output += chunk).includes('ready to accept connections') && resolve());
    exited.then(() => reject(new Error(`PostgreSQL stopped:\n${output}`)), reject);
  });
  let databases = 0;
  return {
    /** The URL of a new, empty database. */
    createDatabase(): string {
      const name = `relist${++databases}`;
      execFileSync(join(programs, 'createdb'), ['-h', '127.0.0.1', '-p', port, '-U', 'relist', name], {
        env: { PGPASSWORD: password },
      });
      return `postgres://relist@127.0.0.1:${port}/${name}`;
    },
    async stop() {
      child.kill('SIGINT');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
