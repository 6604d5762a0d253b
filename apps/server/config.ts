import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { InputError } from '#limits';

export interface ServerFlags {
  port?: string;
  host?: string;
  data?: string;
  reconcilers?: string;
  tlsCert?: string;
  tlsKey?: string;
}

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

/** Flags win over `RELIST_*` variables. An empty variable counts as unset, as Compose passes absent ones that way. */
export class ServerConfig {
  readonly port: number;
  readonly host: string;
  readonly dataFolder: string;
  readonly reconcilersFolder?: string;
  readonly token?: string;
  /** May only upload and append. */
  readonly appendToken?: string;
  /** May only read. */
  readonly readToken?: string;
  readonly allowedHosts: string[];
  readonly tls?: { certFile: string; keyFile: string };
  readonly databaseUrl?: string;
  readonly redisUrl?: string;
  readonly logLevel: string;

  constructor(
    flags: ServerFlags = {},
    private readonly env: NodeJS.ProcessEnv = process.env,
  ) {
    const port = flags.port ?? this.variable('RELIST_PORT') ?? '3000';
    if (!/^\d{1,5}$/.test(port) || Number(port) > 65535)
      throw new InputError(`--port (RELIST_PORT) must be a number from 0 to 65535, not "${port}".`);
    this.port = Number(port);
    this.host = flags.host || (this.variable('RELIST_HOST') ?? '127.0.0.1');
    this.dataFolder = resolve(flags.data ?? this.variable('RELIST_DATA') ?? 'data');
    const reconcilers = flags.reconcilers ?? this.variable('RELIST_RECONCILERS');
    this.reconcilersFolder = reconcilers && resolve(reconcilers);
    this.token = this.variable('RELIST_TOKEN');
    this.appendToken = this.variable('RELIST_APPEND_TOKEN');
    this.readToken = this.variable('RELIST_READ_TOKEN');
    this.allowedHosts = (this.variable('RELIST_ALLOWED_HOSTS') ?? '')
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);

    const certFile = flags.tlsCert ?? this.variable('RELIST_TLS_CERT');
    const keyFile = flags.tlsKey ?? this.variable('RELIST_TLS_KEY');
    if (certFile && keyFile) this.tls = { certFile, keyFile };
    else if (certFile || keyFile) throw new InputError('HTTPS needs both --tls-cert and --tls-key.');

    this.databaseUrl = this.variable('RELIST_DATABASE_URL');
    if (this.databaseUrl && !/^postgres(ql)?:\/\//.test(this.databaseUrl))
      throw new InputError('RELIST_DATABASE_URL must start with postgres://. Leave it unset to use SQLite.');
    this.redisUrl = this.variable('RELIST_REDIS_URL');
    this.logLevel = this.variable('RELIST_LOG_LEVEL') ?? 'info';
    if (!LOG_LEVELS.includes(this.logLevel))
      throw new InputError(`RELIST_LOG_LEVEL must be one of ${LOG_LEVELS.join(', ')}, not "${this.logLevel}".`);
  }

  variable(name: string): string | undefined {
    return this.env[name] || undefined;
  }
}

export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[|\]$/g, '').toLowerCase();
  return bare === 'localhost' || bare === '::1' || (isIP(bare) === 4 && bare.startsWith('127.'));
}
