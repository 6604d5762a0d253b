import { parse } from 'yaml';
import { exampleLog, relist } from '../support/cli.js';
import { audit, by, fixture, jsonLines, stored } from './builders.js';

const ingressLog = exampleLog('ingress-foreign-class.audit.jsonl');

test('inspect says what is in a log and what went wrong in it', async () => {
  const { code, stdout } = await relist(['inspect', exampleLog('egress-port-names.audit.jsonl')]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Reconcilers +tailscale-egress/);
  expect(stdout).toMatch(/rejected-write: .*operator was refused 16 times .*Required value\n.*audit.jsonl:\d+/);
});

test('inspect --json accounts for every line', async () => {
  const summary = JSON.parse((await relist(['inspect', ingressLog, '--json'])).stdout);
  const skipped = Object.values<number>(summary.skipped).reduce((sum, count) => sum + count);
  expect(summary).toMatchObject({ format: 'audit', records: 345, findings: [], warnings: [] });
  expect(summary.events - summary.inferred + skipped).toBe(345);
});

test("inspect --object gives one object's changes, with actor and line", async () => {
  const args = ['inspect', ingressLog, '--object', 'Ingress/shop/ingress-tailscale-1'];
  expect((await relist(args)).stdout).toMatch(
    /update .* by .*operator .*:274\n +metadata.finalizers: \(absent\) -> \["tailscale.com\/finalizer"\]/,
  );
  expect(JSON.parse((await relist([...args, '--json'])).stdout).items).toHaveLength(2);
});

test('a cluster is chosen by name, a kind by its short name, and a kind that the log lacks is named', async () => {
  const args = [fixture('gke-two-clusters.json'), '--source-cluster', 'staging'];
  expect((await relist(['inspect', ...args, '--object', 'svc/shop/web'])).stdout).toMatch(/^#2 .*update Service/m);
  expect(await relist(['state', ...args, '--kind', 'cm'])).toMatchObject({
    stdout: expect.stringContaining('items: []'),
    stderr: 'warning: The log has no kind named "cm". Its kinds: Service.\n',
  });
});

test('state gives a List at a time or a sequence number', async () => {
  const input = jsonLines([audit(1, 'create', stored('a', 1)), audit(720, 'create', stored('b', 2))]);
  const names = async (...args: string[]) =>
    parse((await relist(['state', '-', ...args], { input })).stdout).items.map(
      ({ metadata }: { metadata: { name: string } }) => metadata.name,
    );
  expect(await names('--at', '2025-03-01T04:11:59+01:00')).toEqual(['a']);
  expect(await names('--at', '2', '--json')).toEqual(['a', 'b']);
  expect(await relist(['state', '-', '--at', 'noon'], { input })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"noon" is neither'),
  });
});

test('control characters never reach the terminal, and state keeps their meaning', async () => {
  const text = 'a\x1b[2J\x9b\u202e\tb\nyes\n';
  const object = stored(text, 1, { data: { [text]: text, plain: 'no', lines: 'a\nb\n\n' } });
  const input = jsonLines([audit(1, 'create', object, by(text))]);
  for (const args of [['inspect'], ['inspect', '--events'], ['state'], ['state', '--json']]) {
    const { code, stdout, stderr } = await relist([...args, '-'], { input });
    expect([code, (stdout + stderr).replaceAll('\n', '')]).toEqual([0, expect.not.stringMatching(/[\p{Cc}\u202e]/u)]);
    if (args[0] === 'state') expect(parse(stdout, { version: '1.1' }).items).toEqual([object]);
  }
});

test('state prints the same for an export that reordered the keys and wrote numbers as text', async () => {
  const spec = { ports: [{ name: 'http', port: 80, targetPort: 8080 }], selector: { version: '2' } };
  const event = audit(1, 'create', stored('web', 1, { kind: 'Service', spec, metadata: { generation: 1 } }));
  const exported = JSON.stringify(event, (_key, value) => {
    if (typeof value === 'number') return String(value);
    return value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  });
  const state = (input: string) => relist(['state', '-', '--json'], { input });
  const [clean, other] = [await state(JSON.stringify(event)), await state(exported)];
  expect(other).toEqual(clean);
  expect(JSON.parse(other.stdout).items[0].spec).toEqual(spec);
  expect((await state(exported.replace('"Service"', '"Widget"'))).stderr).toMatch(/numbers were exported as text/);
});
