import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { kubeconfigText } from '#kube';
import { InputError } from '#limits';
import { freePorts, GuardedProcess, scratchFolder } from '#processes';
import { kubeBinary } from './binaries.js';
import { send, type ApiResponse, type RequestOptions } from './request.js';

const READY_TIMEOUT_MS = 180_000;

export interface RealClusterOptions {
  /** Added last, so that they override the defaults. */
  apiserverFlags?: string[];
  /** Also starts kube-controller-manager with these controllers, such as `garbagecollector` and `namespace`. */
  controllers?: string[];
  /** Users besides `admin`, all of them in `system:masters`. */
  users?: string[];
  signal?: AbortSignal;
}

export interface RealCluster {
  url: string;
  /** The token of the user `admin`. */
  token: string;
  /** By user name. */
  tokens: Record<string, string>;
  caPem: string;
  /** The text of the file at `kubeconfigPath`. */
  kubeconfig: string;
  kubeconfigPath: string;
  /** Removed by `stop`. */
  folder: string;
  /** Resolves for every status code. Not for watches. */
  request(method: string, path: string, body?: unknown, options?: RequestOptions): Promise<ApiResponse>;
  stop(): Promise<void>;
}

function etcdFlags(folder: string, clientUrl: string, peerUrl: string): string[] {
  return [
    `--data-dir=${join(folder, 'etcd')}`,
    `--listen-client-urls=${clientUrl}`,
    `--advertise-client-urls=${clientUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    '--unsafe-no-fsync',
  ];
}

function apiserverFlags(folder: string, port: number, etcdUrl: string, tokens: Record<string, string>): string[] {
  const tokenFile = join(folder, 'tokens.csv');
  const lines = Object.entries(tokens).map(([user, token]) => `${token},${user},${user},system:masters\n`);
  writeFileSync(tokenFile, lines.join(''));
  const keyFile = join(folder, 'service-account.key');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
  writeFileSync(keyFile, privateKey.export({ type: 'sec1', format: 'pem' }));
  return [
    `--etcd-servers=${etcdUrl}`,
    `--cert-dir=${folder}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    '--endpoint-reconciler-type=none',
    `--token-auth-file=${tokenFile}`,
    '--authorization-mode=RBAC',
    '--allow-privileged=true',
    '--service-cluster-ip-range=10.96.0.0/12',
    '--service-account-issuer=https://127.0.0.1',
    `--service-account-key-file=${keyFile}`,
    `--service-account-signing-key-file=${keyFile}`,
    '--disable-admission-plugins=ServiceAccount',
  ];
}

/** The server's certificate, once it is ready and has made the `default` namespace. */
async function certificateIfReady(folder: string, url: string, token: string): Promise<string | undefined> {
  try {
    const ca = readFileSync(join(folder, 'apiserver.crt'), 'utf8');
    for (const path of ['/readyz', '/api/v1/namespaces/default'])
      if ((await send(new Agent({ ca }), 'GET', url + path, undefined, { token })).status !== 200) return undefined;
    return ca;
  } catch {
    return undefined;
  }
}

/** Starts a private etcd and kube-apiserver on loopback. Neither outlives this process. */
export async function startRealCluster(options: RealClusterOptions = {}): Promise<RealCluster> {
  const names = ['etcd', 'kube-apiserver', ...(options.controllers?.length ? ['kube-controller-manager'] : [])];
  names.forEach(kubeBinary);
  const [port, clientPort, peerPort] = await freePorts(3);
  const url = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${clientPort}`;
  const users = ['admin', 'system:kube-controller-manager', ...(options.users ?? [])];
  const tokens = Object.fromEntries(users.map((user) => [user, randomBytes(16).toString('hex')]));
  const token = tokens.admin!;
  const scratch = scratchFolder('relist-cluster-');
  const folder = scratch.path;
  const running = new Map<string, GuardedProcess>();
  // An empty environment keeps ETCD_* settings and proxies out.
  const start = (name: string, flags: string[]): unknown =>
    running.set(name, new GuardedProcess(kubeBinary(name), flags, { cwd: folder, env: {} }));
  const stopAll = async (): Promise<void> => {
    await Promise.all([...running.values()].map((child) => child.stop()));
    scratch.remove();
  };

  async function untilReady(): Promise<string> {
    for (const deadline = Date.now() + READY_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
      options.signal?.throwIfAborted();
      for (const [name, child] of running)
        if (child.ending)
          throw new InputError(`${name} ${child.ending} while starting:\n${child.lastLines(8).join('\n')}`);
      const caPem = await certificateIfReady(folder, url, token);
      if (caPem) return caPem;
    }
    const output = running.get('kube-apiserver')?.lastLines(8).join('\n');
    throw new InputError(`kube-apiserver was not ready after ${READY_TIMEOUT_MS / 1000} s:\n${output}`);
  }

  try {
    start('etcd', etcdFlags(folder, etcdUrl, `http://127.0.0.1:${peerPort}`));
    start('kube-apiserver', [...apiserverFlags(folder, port!, etcdUrl, tokens), ...(options.apiserverFlags ?? [])]);
    const caPem = await untilReady();
    const kubeconfig = kubeconfigText({ url, caPem, token });
    const kubeconfigPath = join(folder, 'kubeconfig');
    writeFileSync(kubeconfigPath, kubeconfig);
    if (options.controllers?.length) {
      const path = join(folder, 'manager.kubeconfig');
      writeFileSync(path, kubeconfigText({ url, caPem, token: tokens['system:kube-controller-manager']! }));
      const flags = ['--leader-elect=false', '--secure-port=0', '--kube-api-qps=500', '--kube-api-burst=1000'];
      start('kube-controller-manager', [
        `--kubeconfig=${path}`,
        `--controllers=${options.controllers.join()}`,
        ...flags,
      ]);
    }
    const agent = new Agent({ ca: caPem, keepAlive: true });
    return {
      url,
      token,
      tokens,
      caPem,
      kubeconfig,
      kubeconfigPath,
      folder,
      request: (method, path, body, settings) => send(agent, method, url + path, body, { token, ...settings }),
      stop: async () => {
        agent.destroy();
        await stopAll();
      },
    };
  } catch (error) {
    await stopAll();
    throw error;
  }
}
