import { randomUUID, X509Certificate } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { parse } from 'yaml';
import { InputError } from '#limits';

/** Refuses a path that holds anything but a kubeconfig of ours, to which nothing has been added. */
export function checkKubeconfigPath(path: string): void {
  if (!existsSync(path) || isOurs(path)) return;
  throw new InputError(`${path} exists and is not a kubeconfig that Relist wrote. Name another file, or remove it.`);
}

/** The file appears whole, so that whoever waits for it can use it at once. */
export function writeKubeconfig(path: string, text: string): void {
  checkKubeconfigPath(path);
  const draft = `${path}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: 'wx' });
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw new InputError(
      `Cannot write ${path} (${(error as NodeJS.ErrnoException).code}). Name a file in a folder that you can write to.`,
    );
  }
}

// Goes by content, since `kubectl config set-context` rewrites the file and drops any comment.
function isOurs(path: string): boolean {
  try {
    if (!lstatSync(path).isFile()) return false;
    const { clusters, users, contexts } = parse(readFileSync(path, 'utf8'), { logLevel: 'error' });
    const isOnlyOurs = (entries: { name: string }[]): boolean => entries.length === 1 && entries[0]!.name === 'relist';
    return (
      [clusters, users, contexts].every(isOnlyOurs) &&
      new URL(clusters[0].cluster.server).hostname === '127.0.0.1' &&
      new X509Certificate(Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64')).subject ===
        'CN=relist-ca'
    );
  } catch {
    return false;
  }
}
