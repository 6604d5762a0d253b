import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig, type Cluster, type User } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { InputError } from '#limits';

/** One context of a kubeconfig. */
export interface Connection {
  cluster: Cluster;
  user: User;
  /** The file that defines the user. */
  userFile?: string;
  /** Two fields that kubectl reads and the library does not. */
  tokenFile?: string;
  impersonateGroups?: string[];
}

interface UserEntry {
  name: string;
  user?: { tokenFile?: string; 'as-groups'?: string[] };
}

interface ConfigFile {
  path: string;
  config: KubeConfig;
  users: UserEntry[];
}

/**
 * Looks where kubectl does: the given file, `KUBECONFIG`, the home folder, then the pod's service account. The first
 * file that defines a name wins, where the library's own merge would refuse it.
 */
export function loadConnection({ path, context }: { path?: string; context?: string }): Connection {
  const usual = process.env.KUBECONFIG ? process.env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const paths = path === undefined ? usual.filter((candidate) => existsSync(candidate)) : [path];
  if (paths.length === 0) return inCluster();
  const files = paths.map(readConfigFile);
  const current = context ?? files.map(({ config }) => config.currentContext).find(Boolean);
  if (!current) throw new InputError(`${paths.join(', ')} has no current-context. Choose one with --context.`);

  function find<T>(noun: string, name: string, lookUp: (config: KubeConfig) => T | null): [T, ConfigFile] {
    for (const file of files) {
      const found = lookUp(file.config);
      if (found) return [found, file];
    }
    throw new InputError(`${paths.join(', ')} has no complete ${noun} named "${name}".`);
  }
  const [names] = find('context', current, (config) => config.getContextObject(current));
  const [cluster] = find('cluster', names.cluster, (config) => config.getCluster(names.cluster));
  if (!names.user) return { cluster, user: { name: '' } };
  const [user, file] = find('user', names.user, (config) => config.getUser(names.user));
  const { tokenFile, 'as-groups': impersonateGroups } =
    file.users.find((entry) => entry?.name === user.name)?.user ?? {};
  return {
    cluster,
    user,
    userFile: file.path,
    tokenFile: tokenFile && resolve(dirname(file.path), tokenFile),
    impersonateGroups,
  };
}

export function readCredential(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${(error as NodeJS.ErrnoException).code}.`);
  }
}

function readConfigFile(path: string): ConfigFile {
  const text = readCredential(path);
  const config = new KubeConfig();
  try {
    const fields = parse(text, { logLevel: 'error' }) as { users?: UserEntry[] } | null;
    if (fields) config.loadFromFile(resolve(path), { onInvalidEntry: 'filter' });
    return { path, config, users: [...(fields?.users ?? [])] };
  } catch {
    // The parser's own message quotes the file, which holds credentials.
    throw new InputError(`${path} is not valid YAML, so it is not a kubeconfig.`);
  }
}

function inCluster(): Connection {
  if (!process.env.KUBERNETES_SERVICE_HOST) {
    throw new InputError('No kubeconfig was found. Give one with --kubeconfig, or set KUBECONFIG.');
  }
  process.env.KUBERNETES_SERVICE_PORT ??= '443';
  const config = new KubeConfig();
  config.loadFromCluster();
  return { cluster: config.getCurrentCluster()!, user: config.getCurrentUser()! };
}
