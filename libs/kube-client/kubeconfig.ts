import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { InputError } from '#limits';

const text = z.string().nullish();
const clusterSchema = z.looseObject({
  server: z.string(),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': text,
  'proxy-url': text,
});
const execSchema = z.looseObject({
  apiVersion: z.string(),
  command: z.string(),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  provideClusterInfo: z.boolean().nullish(),
});
const userSchema = z.looseObject({
  token: text,
  tokenFile: text,
  as: text,
  'as-groups': z.array(z.string()).nullish(),
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  exec: execSchema.nullish(),
  'auth-provider': z.looseObject({ config: z.record(z.string(), z.unknown()).nullish() }).nullish(),
});
const contextSchema = z.looseObject({ cluster: z.string(), user: text });
const named = z.array(z.looseObject({ name: z.string() })).nullish();
const fileSchema = z.looseObject({ 'current-context': text, clusters: named, users: named, contexts: named });

export type ClusterConfig = z.infer<typeof clusterSchema>;
export type UserConfig = z.infer<typeof userSchema>;

/** One context, with every path in it made absolute. */
export interface KubeConfig {
  cluster: ClusterConfig;
  user: UserConfig;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** Looks where kubectl does: the given file, `KUBECONFIG`, the home folder, then the pod's service account. */
export function loadKubeConfig({ path, context }: { path?: string; context?: string }, env = process.env): KubeConfig {
  const usual = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const paths = path === undefined ? usual.filter((candidate) => existsSync(candidate)) : [path];
  if (paths.length === 0) return inCluster(env);
  const files = paths.map((file) => ({ file, config: readFile(file) }));
  const current = context ?? files.map(({ config }) => config['current-context']).find(Boolean);
  if (!current) throw new InputError(`${paths.join(', ')} has no current-context. Choose one with --context.`);

  function find<T>(field: 'cluster' | 'user' | 'context', name: string, schema: z.ZodType<T>): T {
    for (const { file, config } of files) {
      const entry = config[`${field}s`]?.find((candidate) => candidate.name === name);
      if (entry)
        return check(schema, withAbsolutePaths(entry[field] ?? {}, dirname(file)), `${file}, ${field} "${name}"`);
    }
    throw new InputError(`${paths.join(', ')} has no ${field} named "${name}".`);
  }
  const { cluster, user } = find('context', current, contextSchema);
  return { cluster: find('cluster', cluster, clusterSchema), user: user ? find('user', user, userSchema) : {} };
}

export function readCredential(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${(error as NodeJS.ErrnoException).code}.`);
  }
}

function readFile(file: string): z.infer<typeof fileSchema> {
  const content = readCredential(file);
  let value: unknown;
  try {
    value = parse(content, { logLevel: 'error' });
  } catch {
    // The parser's own message quotes the file, which holds credentials.
    throw new InputError(`${file} is not valid YAML, so it is not a kubeconfig.`);
  }
  return check(fileSchema, value ?? {}, file);
}

function check<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new InputError(
    `${where} is not a valid kubeconfig: ${error.issues[0]!.path.join('.')}: ${error.issues[0]!.message}.`,
  );
}

function withAbsolutePaths(entry: object, folder: string): object {
  const absolute = ([key, value]: [string, unknown]): [string, unknown] => {
    if (key === 'exec' && value) return [key, withAbsolutePaths(value, folder)];
    const isPath =
      typeof value === 'string' && (key === 'command' ? value.includes('/') : value && PATH_FIELDS.includes(key));
    return [key, isPath ? resolve(folder, value) : value];
  };
  return Object.fromEntries(Object.entries(entry).map(absolute));
}

function inCluster({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port = '443',
}: NodeJS.ProcessEnv): KubeConfig {
  if (!host) throw new InputError('No kubeconfig was found. Give one with --kubeconfig, or set KUBECONFIG.');
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  return {
    cluster: { server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
  };
}
