import { request as httpRequest } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startServer, type TestServer } from '../support/server.js';

/** `fetch` will not send a Host or Sec-Fetch header of the caller's choosing. */
function statusOf(server: TestServer, path: string, headers: Record<string, string>, method = 'GET') {
  return new Promise<number | undefined>((resolve, reject) => {
    httpRequest(server.url + path, { method, headers }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end();
  });
}

describe('on loopback, without a token', () => {
  let server: TestServer;
  beforeAll(async () => void (server = await startServer({ env: { RELIST_ALLOWED_HOSTS: 'relist.example.com' } })));
  afterAll(() => server.stop());

  test.each([
    [200, { host: 'localhost:3000' }],
    [200, { host: '[::1]:3000' }],
    [200, { host: 'Relist.example.com' }],
    [403, { host: 'other.example.com' }],
    [403, { host: '127.0.0.1.example.com' }],
    [200, { host: 'localhost:3000', origin: 'http://localhost:3000' }],
    [200, { origin: 'https://relist.example.com' }],
    [403, { host: 'localhost:3000', origin: 'http://localhost:8080' }],
    [403, { origin: 'https://other.example.com' }],
    [403, { origin: 'null' }],
    [403, { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'no-cors' }],
    [200, { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'navigate' }],
  ])('answers %i to %j', async (status, headers) => {
    expect(await statusOf(server, '/api/v1/logs', headers)).toBe(status);
  });

  test("another site's form cannot create a log", async () => {
    expect(await statusOf(server, '/api/v1/logs?live=true', { origin: 'https://other.example.com' }, 'POST')).toBe(403);
    expect((await server.get('logs')).body.items).toEqual([]);
  });

  test('health checks answer under any Host, as probes use the address of the pod', async () => {
    for (const path of ['/healthz', '/readyz']) expect(await statusOf(server, path, { host: 'pod' })).toBe(200);
  });

  test('an unknown route is a problem document', async () => {
    const { headers, body } = await server.get('nothing');
    expect(headers.get('content-type')).toContain('application/problem+json');
    expect(body).toMatchObject({ title: 'Not Found', status: 404, detail: expect.stringContaining('/api/v1/nothing') });
  });

  test('the API is described, on a page that loads everything from this server', async () => {
    const { paths } = (await server.get('/openapi.json')).body;
    const parameters = paths['/api/v1/logs/{id}/events'].get.parameters.map(({ name }: { name: string }) => name);
    expect(parameters).toEqual(expect.arrayContaining(['id', 'kind', 'actor', 'limit', 'cursor']));
    const page = await server.get('/docs');
    expect(page.headers.get('content-security-policy')).toContain("default-src 'self'");
    const assets = [...(page.body as string).matchAll(/(?:src|href)="([^"]+)"/g)].map(
      ([, link]) => new URL(link!, `${server.url}/docs`),
    );
    expect(assets.length).toBeGreaterThan(3);
    for (const { origin, pathname } of assets) {
      expect(origin).toBe(server.url);
      expect((await server.get(pathname)).status).toBe(200);
    }
  });
});

describe('with a token', () => {
  const token = 'correct:horse';
  let server: TestServer;
  beforeAll(async () => void (server = await startServer({ env: { RELIST_TOKEN: token, RELIST_LOG_LEVEL: 'debug' } })));
  afterAll(() => server.stop());

  test.each(['/', '/docs', '/docs/swagger-ui.css', '/openapi.json', '/metrics', '/api/v1/logs'])(
    '%s is guarded',
    async (path) => expect(await statusOf(server, path, {})).toBe(401),
  );

  test('health checks are not', async () => {
    for (const path of ['/healthz', '/readyz']) expect(await statusOf(server, path, {})).toBe(200);
  });

  test.each([
    [200, `Bearer ${token}`],
    [200, `Basic ${btoa(`anyone:${token}`)}`],
    [401, 'Bearer correct'],
    [401, 'Bearer '],
    [401, token],
  ])('answers %i to "%s"', async (status, authorization) => {
    expect(await statusOf(server, '/api/v1/logs', { authorization, host: 'any.example.com' })).toBe(status);
  });

  test("the service's log is JSON lines, without the token", async () => {
    await server.get('logs');
    const lines = server.output().split('\n').slice(0, -1);
    const entries = lines.filter((line) => !line.startsWith('Relist is listening')).map((line) => JSON.parse(line));
    expect(entries).toContainEqual(expect.objectContaining({ level: 'info', msg: 'request', status: 401 }));
    expect(server.output()).not.toContain(token);
  });
});
