import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { kubeconfigText } from '#kube';
import type { Credentials } from '#kube-http';
import { freePorts, GuardedProcess, scratchFolder } from '#processes';
import { portNames, type Program } from '../program.js';
import type { InsidePlan } from './inside.js';
import { isolation } from './isolation.js';
import { relay } from './relay.js';
import { buildRoot } from './root.js';

const INSIDE = fileURLToPath(new URL('./inside.js', import.meta.url));

export interface MetricsEndpoint {
  url: URL;
  /** The cluster's own, which a manager with secure metrics has the cluster review. */
  token: string;
  socketPath?: string;
}

/** One run of the program. */
export interface Launch {
  process: GuardedProcess;
  metrics?: MetricsEndpoint;
  stop(): Promise<void>;
}

function writeFiles(folder: string, files: Record<string, string>): string {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

/** Starts the program with nothing of the user's, against the API server on `apiPort`. */
export async function launch(program: Program, apiPort: number, credentials: Credentials): Promise<Launch> {
  const isolate = program.allowNetwork ? undefined : isolation();
  const names = portNames(program);
  // One spare, since nothing keeps the others from being the API's number inside the namespace.
  const ports = (await freePorts(names.length + 1)).filter((port) => port !== apiPort);
  const scratch = scratchFolder('relist-program-');
  const { token, caPem, certPem, keyPem } = credentials;
  const home = writeFiles(join(scratch.path, 'home'), {});
  const temporary = join(scratch.path, 'tmp');
  // Where controller-runtime's webhook server looks unless told otherwise.
  const certDir = writeFiles(join(temporary, 'k8s-webhook-server/serving-certs'), {
    'tls.crt': certPem,
    'tls.key': keyPem,
    'ca.crt': caPem,
  });
  const kubeconfig = join(home, '.kube/config');
  writeFiles(join(home, '.kube'), { config: kubeconfigText({ url: `https://127.0.0.1:${apiPort}`, token, caPem }) });

  const fill = (text: string): string =>
    text.replace(/\{(?:kubeconfig|certDir|port:([\w-]+))\}/g, (whole, port?: string) =>
      port ? String(ports[names.indexOf(port)]) : whole === '{certDir}' ? certDir : kubeconfig,
    );
  const filled = (texts: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text)]));
  const command = [program.executable, ...program.command.slice(1).map(fill)];
  const env = {
    PATH: '/usr/local/bin:/usr/bin:/bin',
    HOME: home,
    TMPDIR: temporary,
    KUBECONFIG: kubeconfig,
    ...(program.inCluster && { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(apiPort) }),
    ...filled(program.env),
  };
  const metrics: MetricsEndpoint | undefined = program.metricsUrl
    ? { url: new URL(fill(program.metricsUrl)), token }
    : undefined;

  const started = (argv: string[], processEnv: NodeJS.ProcessEnv, release?: () => void): Launch => {
    const child = new GuardedProcess(argv[0]!, argv.slice(1), { cwd: program.folder, env: processEnv });
    const stop = async (): Promise<void> => {
      await child.stop();
      release?.();
      scratch.remove();
    };
    return { process: child, metrics, stop };
  };
  if (!isolate) return started(command, env);

  const api = { host: '127.0.0.1', port: apiPort };
  const apiSocket = { path: join(scratch.path, 'api') };
  const plan: InsidePlan = { command, env, relays: [{ from: api, to: apiSocket }] };
  if (metrics) {
    metrics.socketPath = join(scratch.path, 'metrics');
    const { hostname, port, protocol } = metrics.url;
    const to = { host: hostname.replace(/[[\]]/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
    plan.relays.push({ from: { path: metrics.socketPath }, to });
  }
  writeFiles(scratch.path, { 'plan.json': JSON.stringify(plan) });
  // Some clients take a token file as a sign to ignore KUBECONFIG, so it is there only on request.
  const serviceAccount = writeFiles(join(scratch.path, 'service-account'), {
    namespace: program.namespace,
    ...(program.inCluster && { token, 'ca.crt': caPem }),
  });
  const root =
    Object.keys(program.files).length > 0 ? buildRoot(join(scratch.path, 'root'), filled(program.files)) : '';
  const outside = await relay(apiSocket, api);
  const inside = [process.execPath, INSIDE, join(scratch.path, 'plan.json')];
  return started(isolate(inside, serviceAccount, root), {}, () => outside.close());
}
