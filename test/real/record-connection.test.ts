import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createProxy, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { parse, stringify } from 'yaml';
import { kubeBinary } from '#real-cluster';
import { proxyFor } from '../../dist/libs/kube-client/proxy.js';
import { bin, scratchFolder } from '../support/cli.js';

const folder = scratchFolder();
const read = (name: string) => readFileSync(join(folder, name), 'utf8');
const write = (name: string, content: string) => (
  writeFileSync(join(folder, name), content, { mode: 0o700 }),
  join(folder, name)
);

function issue(name: string, issuer: string | undefined, extension: string) {
  const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
  const signer = issuer ? ` -CA ${issuer}.crt -CAkey ${issuer}.key` : '';
  const args = `req -x509 ${key} -out ${name}.crt -subj /CN=${name} -addext ${extension}${signer}`;
  execFileSync('openssl', args.split(' '), { cwd: folder, stdio: 'ignore' });
}
issue('root', undefined, 'keyUsage=keyCertSign');
issue('intermediate', 'root', 'keyUsage=keyCertSign');
issue('server', 'intermediate', 'subjectAltName=IP:127.0.0.1,DNS:cluster.test');

const jwt = (exp: number) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.c2ln`;
const TOKEN = jwt(4e9);
const service = (name: string) => ({ metadata: { name, namespace: 'shop', uid: name, resourceVersion: '1' } });
const resources = [{ name: 'services', kind: 'Service', namespaced: true, verbs: ['list', 'watch'] }];
const otherGroup = { groupVersion: 'serving.example.com/v1' };

/** Answers in place of the server if it returns a status code. */
let interfere: (url: URL, response: ServerResponse) => number | undefined;
let tunnels: string[];
let lastHeaders: IncomingMessage['headers'];

async function answer(request: IncomingMessage, url: URL): Promise<[number, object]> {
  if (url.pathname === '/.well-known/openid-configuration') return [200, { token_endpoint: `${serverUrl()}/token` }];
  if (url.pathname === '/token') {
    const isKnown =
      request.headers.authorization === `Basic ${btoa('cli:hush')}` && (await text(request)).includes('=first');
    return isKnown
      ? [200, { access_token: 'a', id_token: TOKEN, refresh_token: 'second' }]
      : [400, { error: 'invalid_grant' }];
  }
  lastHeaders = request.headers;
  if (request.headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: 'Unauthorized' }];
  if (url.pathname === '/apis') return [200, { groups: [{ preferredVersion: otherGroup, versions: [] }] }];
  if (!url.pathname.endsWith('/services')) return [200, { resources }];
  if (url.searchParams.get('limit') === '0') return [200, { metadata: {}, items: ['a', 'b'].map(service) }];
  const isFirstPage = !url.searchParams.get('continue');
  return [200, { metadata: isFirstPage ? { continue: 'b' } : {}, items: [service(isFirstPage ? 'a' : 'b')] }];
}

/** An API server with two Services, and an identity provider. */
const server = createServer({ cert: read('server.crt'), key: read('server.key') }, async (request, response) => {
  const url = new URL(request.url!, serverUrl());
  const code = interfere(url, response);
  if (!code && url.searchParams.has('watch')) return response.flushHeaders();
  const [status, body] = code ? [code, { message: `status ${code}` }] : await answer(request, url);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});

/** Whatever host is asked for, it leads to that server. */
const proxy = createProxy().on('connect', (request, client) => {
  tunnels.push(request.url!);
  const upstream = connect(portOf(server), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
  for (const socket of [client, upstream]) socket.on('error', () => {});
  client.pipe(upstream).pipe(client);
});

const portOf = (listener: { address(): unknown }) => (listener.address() as AddressInfo).port;
const serverUrl = () => `https://127.0.0.1:${portOf(server)}`;
const proxyUrl = () => `http://127.0.0.1:${portOf(proxy)}`;

beforeAll(() => Promise.all([server, proxy].map((listener) => once(listener.listen(0, '127.0.0.1'), 'listening'))));
beforeEach(() => {
  interfere = () => undefined;
  tunnels = [];
});
afterAll(() => {
  server.closeAllConnections();
  for (const listener of [server, proxy]) listener.close();
  rmSync(folder, { recursive: true });
});

function kubeconfig(user: object = { token: TOKEN }, cluster: object = {}, name = 'config') {
  const config = {
    'current-context': 'a',
    clusters: [
      { name: 'a', cluster: { server: serverUrl(), 'certificate-authority': 'intermediate.crt', ...cluster } },
    ],
    users: [{ name: 'a', user }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
  };
  return write(name, stringify(config));
}

const RECORD = [process.execPath, bin, 'record', '--kinds', 'services', '--out', '-'];
const environment = (env: object) => ({ PATH: process.env.PATH, HOME: folder, ...env });

/** Runs until it has listed, and gives the objects' names and what else it printed. */
async function record(env: object, [command, ...args] = RECORD, typed?: string) {
  const child = spawn(command!, args, { env: environment(env) });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk;
      if (String(chunk).includes('Password:')) child.stdin.write(`${typed}\n`);
      if (!String(chunk).includes('Recording ')) return;
      if (typed) child.stdin.write('\x03');
      else child.kill('SIGINT');
    });
  }
  const [code] = await once(child, 'close');
  const objects = [...output.matchAll(/"name":"(\w)".*"apiVersion":"(.+?)"/g)].map(
    ([, name, type]) => `${type} ${name}`,
  );
  return { code, objects, output };
}

const BOTH = { code: 0, objects: ['v1 a', 'v1 b'] };
const kubectl = (env: object) =>
  promisify(execFile)(kubeBinary('kubectl'), ['get', '--raw', '/apis'], { env: environment(env) });

describe('a kubeconfig works as with kubectl', () => {
  const plugin = (script: string, fields = {}) => {
    write(
      'plugin',
      `#!/bin/sh\n${script}\necho '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"'$token'"}}'`,
    );
    return {
      exec: {
        apiVersion: 'client.authentication.k8s.io/v1',
        command: './plugin',
        interactiveMode: 'IfAvailable',
        ...fields,
      },
    };
  };
  const oidc = () => ({
    'auth-provider': {
      name: 'oidc',
      config: {
        'idp-issuer-url': serverUrl(),
        'idp-certificate-authority': join(folder, 'intermediate.crt'),
        'client-id': 'cli',
        'client-secret': 'hush',
        'id-token': jwt(1),
        'refresh-token': 'first',
      },
    },
  });
  const behindProxy = { server: 'https://cluster.test:6443' };

  test.each<[string, () => object, (() => void)?]>([
    ['with an intermediate authority', () => ({ KUBECONFIG: kubeconfig() })],
    [
      'with a proxy-url',
      () => ({ KUBECONFIG: kubeconfig(undefined, { 'proxy-url': proxyUrl() }) }),
      () => expect(tunnels).not.toEqual([]),
    ],
    [
      'with HTTPS_PROXY',
      () => ({ KUBECONFIG: kubeconfig(undefined, behindProxy), HTTPS_PROXY: proxyUrl() }),
      () => expect(tunnels).toContain('cluster.test:6443'),
    ],
    [
      'with an OIDC token to refresh',
      () => ({ KUBECONFIG: kubeconfig(oidc()) }),
      () => expect(parse(read('config')).users[0].user['auth-provider'].config['refresh-token']).toBe('second'),
    ],
    [
      'with a token file and impersonation',
      () => (
        write('token', `${TOKEN}\n`),
        { KUBECONFIG: kubeconfig({ tokenFile: 'token', as: 'ann', 'as-groups': ['dev', 'ops'] }) }
      ),
      () => expect(lastHeaders).toMatchObject({ 'impersonate-user': 'ann', 'impersonate-group': 'dev, ops' }),
    ],
    [
      'with a plugin, which runs once and is told about the cluster',
      () => {
        write('calls', '');
        const script = `echo "$KUBERNETES_EXEC_INFO" >> ${folder}/calls; token=${TOKEN}`;
        return { KUBECONFIG: kubeconfig(plugin(script, { provideClusterInfo: true })) };
      },
      () =>
        expect(JSON.parse(read('calls')).spec).toMatchObject({ interactive: false, cluster: { server: serverUrl() } }),
    ],
    [
      'in several files, some missing, empty or repeating a name',
      () => {
        const files = [
          join(folder, 'absent'),
          write('empty', ''),
          kubeconfig(),
          kubeconfig({ token: 'wrong' }, {}, 'later'),
        ];
        return { KUBECONFIG: files.join(delimiter) };
      },
    ],
  ])('%s', async (...[, setUp, check]) => {
    await kubectl(setUp());
    check?.();
    tunnels = [];
    expect(await record(setUp())).toMatchObject(BOTH);
    check?.();
  });

  test('with a plugin that prompts on the terminal', async () => {
    const KUBECONFIG = kubeconfig(plugin('echo Password: >&2; read token'));
    const inTerminal = ['script', '--quiet', '--return', '--command', `exec ${RECORD.join(' ')}`, '/dev/null'];
    expect(await record({ KUBECONFIG }, inTerminal, TOKEN)).toMatchObject(BOTH);
    expect(await record({ KUBECONFIG })).toMatchObject({ code: 2, output: expect.stringContaining('Unauthorized') });
  });

  test('and not with another authority', async () => {
    issue('stranger', undefined, 'keyUsage=keyCertSign');
    const KUBECONFIG = kubeconfig(undefined, { 'certificate-authority': 'stranger.crt' });
    expect(await record({ KUBECONFIG })).toMatchObject({ code: 2, output: expect.stringContaining('certificate') });
  });
});

test.each([
  ['https://api.example.com', '', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://api.example.com', 'other.test, .example.com', false],
  ['https://api.example.com', 'ample.com,api.example.com:80', true],
  ['https://10.1.2.3:6443', '10.0.0.0/8', false],
  ['https://11.1.2.3:6443', '10.0.0.0/8,fd00::/8', true],
])('%s with NO_PROXY=%s goes through the proxy: %s', (url, NO_PROXY, isProxied) => {
  expect(proxyFor(url, { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY })).toBe(
    isProxied ? 'http://proxy.test:3128' : undefined,
  );
});

describe('at its start, the recorder', () => {
  test('waits out a 429 on any request', async () => {
    const refused = new Set<string>();
    interfere = ({ pathname, search }, response) => {
      if (refused.has(pathname + search)) return undefined;
      refused.add(pathname + search);
      response.setHeader('retry-after', '0');
      return 429;
    };
    expect(await record({ KUBECONFIG: kubeconfig() })).toMatchObject(BOTH);
  });

  test('lists everything at once when its continue token has expired', async () => {
    interfere = ({ searchParams }) => (searchParams.get('continue') ? 410 : undefined);
    expect(await record({ KUBECONFIG: kubeconfig() })).toMatchObject(BOTH);
  });

  test("does not take another group's services when the core group does not answer", async () => {
    interfere = ({ pathname }) => (pathname === '/api/v1' ? 503 : undefined);
    expect(await record({ KUBECONFIG: kubeconfig() })).toMatchObject({
      code: 2,
      objects: [],
      output: expect.stringContaining('status 503'),
    });
  });
});
