import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix, resolve, sep } from 'node:path';
import { kubeconfigText } from '#kube';
import { fixedCredentials, type Credentials } from '#kube-http';
import { InputError } from '#limits';
import { FileSystem } from './file-system.js';

/** `{kubeconfig}`, `{certDir}` and `{port:NAME}` in `args` and `env` are filled in as for a process. */
export interface PodSettings {
  /** Its `os.Args[0]`, from which client-go makes its user agent and field manager. `operator` unless given. */
  programName?: string;
  args?: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** The content of files, by absolute path. `readPodFiles` makes this from a module's `files`. */
  files?: Readonly<Record<string, string | Uint8Array>>;
  /** The one that it believes it runs in. `default` unless given. */
  namespace?: string;
}

/** What the operator finds when it starts. */
export interface Pod {
  args: string[];
  env: string[];
  files: FileSystem;
}

export const API_HOST = 'kubernetes.default.svc';
const HOME = '/home/nonroot';
const KUBECONFIG = `${HOME}/.kube/config`;
const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
// Where controller-runtime's webhook server looks unless told otherwise.
const CERT_DIR = '/tmp/k8s-webhook-server/serving-certs';
// Its metrics server looks here, and otherwise spends seconds of every start on an RSA key.
const METRICS_CERT_DIR = '/tmp/k8s-metrics-server/serving-certs';
const FIRST_PORT = 20_000;
const MAX_FILES_BYTES = 256 * 2 ** 20;

let credentials: Credentials | undefined;

export function podCredentials(): Credentials {
  credentials ??= fixedCredentials();
  return credentials;
}

function standardFiles(namespace = 'default'): Record<string, string> {
  const { token, caPem, certPem, keyPem } = podCredentials();
  return {
    [KUBECONFIG]: kubeconfigText({ url: `https://${API_HOST}`, token, caPem }),
    [`${SERVICE_ACCOUNT}/token`]: token,
    [`${SERVICE_ACCOUNT}/ca.crt`]: caPem,
    [`${SERVICE_ACCOUNT}/namespace`]: namespace,
    [`${CERT_DIR}/tls.crt`]: certPem,
    [`${CERT_DIR}/tls.key`]: keyPem,
    [`${CERT_DIR}/ca.crt`]: caPem,
    [`${METRICS_CERT_DIR}/tls.crt`]: certPem,
    [`${METRICS_CERT_DIR}/tls.key`]: keyPem,
    '/etc/hosts': '127.0.0.1 localhost\n',
    // A failed DNS query names its own port, and an error that differs every time looks like a hot loop.
    '/etc/nsswitch.conf': 'hosts: files\n',
    '/dev/null': '',
  };
}

export function podOf({ programName = 'operator', args = [], env = {}, files = {}, namespace }: PodSettings): Pod {
  const ports: string[] = [];
  const fill = (text: string): string =>
    fillPaths(text).replace(/\{port:([\w-]+)\}/g, (_, name: string) => {
      if (!ports.includes(name)) ports.push(name);
      return String(FIRST_PORT + ports.indexOf(name));
    });
  const variables = {
    HOME,
    USER: 'nonroot',
    KUBECONFIG,
    KUBERNETES_SERVICE_HOST: API_HOST,
    KUBERNETES_SERVICE_PORT: '443',
    // A collection costs more than a short trial, and a heap that is too large slows down every snapshot.
    GOGC: '400',
    ...env,
    // There is one thread, and some versions of Go die when told otherwise.
    GOMAXPROCS: '1',
  };
  return {
    args: [programName, ...args.map(fill)],
    env: Object.entries(variables).map(([name, value]) => `${name}=${fill(value)}`),
    files: FileSystem.of({ ...standardFiles(namespace), ...files }, ['/tmp']),
  };
}

function fillPaths(text: string): string {
  return text.replaceAll('{kubeconfig}', KUBECONFIG).replaceAll('{certDir}', CERT_DIR);
}

/** Reads what a module's `files` name: files and folders relative to `folder`, `{certDir}` and `{kubeconfig}`. */
export function readPodFiles(files: Readonly<Record<string, string>>, folder: string): Record<string, Uint8Array> {
  const contents: Record<string, Uint8Array> = {};
  let sizeBytes = 0;
  for (const [place, source] of Object.entries(files)) {
    const refuse = (why: string): InputError => new InputError(`\`files\` names "${place}", ${why}.`);
    if (!place.startsWith('/') || posix.resolve(place) === '/') throw refuse('which must be an absolute path below /');
    const found = fillPaths(source) === source ? filesOnDisk(resolve(folder, source)) : builtInFiles(fillPaths(source));
    if (!found) throw refuse(`but ${source} does not exist. Paths are relative to the module`);
    for (const { name, size, read } of found) {
      sizeBytes += size;
      if (sizeBytes > MAX_FILES_BYTES) throw refuse(`with which the files pass ${MAX_FILES_BYTES / 2 ** 20} MiB`);
      contents[posix.resolve(place, name)] = read();
    }
  }
  return contents;
}

interface FoundFile {
  /** Below the source, or empty if that is the file. */
  name: string;
  size: number;
  read(): Uint8Array;
}

function filesOnDisk(source: string): FoundFile[] | undefined {
  const entry = statSync(source, { throwIfNoEntry: false });
  if (!entry) return undefined;
  const names = entry.isDirectory() ? readdirSync(source, { recursive: true, encoding: 'utf8' }).sort() : [''];
  return names.flatMap((name) => {
    const path = join(source, name);
    const file = statSync(path, { throwIfNoEntry: false });
    return file?.isFile() ? [{ name: name.replaceAll(sep, '/'), size: file.size, read: () => readFileSync(path) }] : [];
  });
}

function builtInFiles(source: string): FoundFile[] | undefined {
  const found = Object.entries(standardFiles())
    .filter(([path]) => `${path}/`.startsWith(`${posix.resolve(source)}/`))
    .map(([path, text]) => ({ name: posix.relative(source, path), size: text.length, read: () => Buffer.from(text) }));
  return found.length > 0 ? found : undefined;
}
