import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { historyOfText } from '#events';
import { LimitError } from '#limits';
import { at, audit, jsonLines, list, manifest, stored, storyOf, summaryOf } from './builders.js';

const [a, b, c] = ['a', 'b', 'c'].map((name, index) =>
  JSON.stringify(audit(index, 'create', stored(name, index + 1))),
) as [string, string, string];
const indented = JSON.stringify(list(stored('a', 1), stored('b', 2), stored('c', 3)), null, 2);
const yaml = (name: string) => stringify(manifest(name));

afterEach(() => {
  delete process.env.RELIST_MAX_RECORD_BYTES;
  delete process.env.RELIST_MAX_UPLOAD_BYTES;
});

test.each([
  ['a line cut inside a string', `${a}\n${b.slice(0, 30)}\n${c}`, 2],
  ['a line cut where a value is due', `${a}\n{"user":\n${c}`, 2],
  ['a prefixed line cut short', `node ${a}\nnode {"user":\nnode ${c}`, 2],
  ['a last line cut short', `${a}\n${c}\n${b.slice(0, -9)}`, 3],
  ['a first line without its start', `e":"admin"}\n${a}\n${c}`, 1],
  ['text between records', `${a}\nkube-apiserver restarted\n${c}`, 2],
  ['an event cut short inside its wrapper', jsonLines([a, b.slice(0, 200), c].map((message) => ({ message }))), 2],
  [
    'a CSV row cut short',
    `t,m\n${[a, c, b].map((text) => `1,"${text.replaceAll('"', '""')}"`).join('\n')}`.slice(0, -9),
    4,
  ],
  ['a bad item in a List', indented.replace('"name": "b"', '"name": b"'), 16],
  ['a List cut short', indented.slice(0, -60), 27],
  ['a bad YAML document', `${yaml('a')}---\nkind: [\n---\n${yaml('c')}`, 6],
  ['a manifest without a name', `${yaml('a')}---\n${yaml('')}---\n${yaml('c')}`, 6],
])('%s is skipped, counted and named by line', async (_name, text, line) => {
  const summary = await summaryOf(text);
  expect([summary.objects, summary.skipped]).toEqual([2, { damaged: 1 }]);
  expect(summary.warnings).toEqual([expect.stringContaining(`log, line ${line}: skipped`)]);
});

test('bytes that are not UTF-8 get a warning, and a replacement character that was written gets none', async () => {
  const text = JSON.stringify(manifest('a', { data: { a: '\ufffd é' } }));
  expect((await summaryOf(text)).warnings).toEqual([]);
  expect((await summaryOf(Buffer.from(text, 'latin1'))).warnings).toEqual([expect.stringContaining('not valid UTF-8')]);
});

test('a gzip file cut short gives what it has, and says so', async () => {
  const log = jsonLines(Array.from({ length: 200 }, (_, index) => audit(index, 'create', stored(`n${index}`, index))));
  const summary = await summaryOf(gzipSync(log).subarray(0, -300));
  expect(summary.objects).toBeGreaterThan(100);
  expect(summary.warnings).toContainEqual(expect.stringContaining('damaged or cut short'));
});

test.each([
  ['', /is empty/],
  [
    stringify(list({ apiVersion: 'v1', kind: 'Event', metadata: { name: 'a' }, type: 'Normal' })),
    /kubectl get events.*no object state.*relist record/,
  ],
  [JSON.stringify({ apiVersion: 'v1', kind: 'EventList', items: [{ metadata: { name: 'a' } }] }), /kubectl get events/],
  ['NAME   READY   STATUS\nweb    1/1     Running\n', /table from kubectl get. Add -o yaml/],
  ['apiVersion: v1\nkind: Config\nclusters: []\n', /kubeconfig/],
  ['{"level":"info","msg":"started"}\n', /no known format, with the keys level, msg/],
  [`${yaml('a')}kind: Secret\n`, /line 5: a YAML key is repeated/],
  ['apiVersion: audit.k8s.io/v1\nkind: Policy\nmetadata: {name: all}\nrules: []\n', /an audit policy/],
  ['{"kind":"APIResourceList","apiVersion":"v1","resources":[]}', /no known format/],
  ['{"metadata":{"name":"a.1"},"involvedObject":{"kind":"Pod"}}', /kubectl get events/],
  [Buffer.from('28b52ffd0000', 'hex'), /zstd/],
  [Buffer.from([1, 2, 3, 0xff, 0, 0]), /binary/],
])('a file with nothing usable is refused with what it seems to be (%#)', async (text, message) => {
  await expect(historyOfText(text)).rejects.toThrow(message);
  await expect(historyOfText(text)).rejects.toThrow(/Expected a Kubernetes audit log/);
});

describe('limits', () => {
  const deep = `${'['.repeat(5000)}${']'.repeat(5000)}`;
  const aliases = Array.from(
    { length: 30 },
    (_, level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]`,
  );
  const big = 'x'.repeat(70_000);

  test.each<[string, string | Buffer, RegExp]>([
    ['a gzip bomb', gzipSync(`${a}\n`.repeat(5000)), /limit of 1 MiB for one upload.*RELIST_MAX_UPLOAD_BYTES/],
    ['a gzip bomb of short lines', gzipSync(`${a}\n${'x\n'.repeat(5e6)}`), /limit of 500 times.*RELIST_MAX_EXPANSION/],
    ['an endless line', `${a}\n${big}${big}${big}`, /line 2.*RELIST_MAX_RECORD_BYTES/],
    ['endless blank lines', '\n'.repeat(200_000), /RELIST_MAX_RECORD_BYTES/],
    ['a large record', JSON.stringify(manifest('a', { data: { big } })), /line 1.*RELIST_MAX_RECORD_BYTES/],
    ['a large CSV row', `t,m\n1,"{""a"":""${big}""}"`, /line 2.*RELIST_MAX_RECORD_BYTES/],
    ['a large YAML document', stringify(manifest('a', { data: { big } })), /RELIST_MAX_RECORD_BYTES/],
    ['deep JSON', `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":${deep}}`, /nesting limit of 200/],
    ['deep arrays', deep, /nesting limit of 200/],
    ['deep YAML', `${yaml('a')}spec: ${'{a: '.repeat(5000)}1${'}'.repeat(5000)}`, /nesting limit of 200/],
    ['a YAML alias bomb', `${yaml('a')}a0: &a0 x\n${aliases.join('\n')}`, /aliases/],
    ['a YAML alias inside itself', `${yaml('a')}spec: &a [*a]`, /nesting limit/],
  ])('%s is refused by name', async (_name, text, message) => {
    Object.assign(process.env, { RELIST_MAX_RECORD_BYTES: '65536', RELIST_MAX_UPLOAD_BYTES: `${2 ** 20}` });
    await expect(historyOfText(text)).rejects.toThrow(message);
    await expect(historyOfText(text)).rejects.toThrow(LimitError);
  });

  const doomed = (padding: string, count: number) =>
    Array.from({ length: count }, (_, index) => stored(index === 0 ? 'a' : `n${index}`, 9, { data: { padding } }));
  const sweep = (items: object[]) => audit(1, 'deletecollection', stored('a', 1), { responseObject: list(...items) });
  const around = (items: object[]) => [JSON.parse(a), sweep(items), JSON.parse(c)];

  test.each([
    ['on a line', jsonLines(around(doomed('}]"\\', 2000)))],
    ['just past the limit', jsonLines(around(doomed('x'.repeat(66_000), 1)))],
    ['with one long value', jsonLines(around(doomed(big.repeat(5), 1)))],
    ['in a batch', JSON.stringify({ kind: 'EventList', items: around(doomed('x', 2000)) })],
    ['indented', JSON.stringify(around(doomed('x', 2000)), null, 2)],
  ])('an audit event that is too large, %s, loses only its body', async (_name, text) => {
    process.env.RELIST_MAX_RECORD_BYTES = '65536';
    const history = await historyOfText(text);
    expect(await storyOf(history)).toEqual([
      'create ConfigMap shop/a',
      'delete ConfigMap shop/a gone',
      'create ConfigMap shop/c',
    ]);
    expect(history.outline[1]!.time).toBe(at(1));
    expect(history.warnings).toEqual([expect.stringMatching(/line \d+: .*without its body.*RELIST_MAX_RECORD_BYTES/)]);
  });

  const objects = Array.from({ length: 300 }, (_, index) => stored(`n${1000 + index}`, index + 1));
  const typed = { kind: 'ConfigMapList', apiVersion: 'v1', items: objects.map(({ metadata }) => ({ metadata })) };
  const values = objects.map((object, index) => ['1', JSON.stringify(audit(index, 'create', object))]);

  test.each([
    ['a typed List on one line', JSON.stringify(typed)],
    ['an indented List', JSON.stringify(list(...objects), null, 2)],
    ['a YAML List', stringify(typed)],
    ['a bare YAML array', stringify(objects)],
    [
      'lists within a list',
      JSON.stringify({ data: { result: [{ values: values.slice(0, 99) }, { values: values.slice(99) }] } }),
    ],
  ])('%s may be longer than one record', async (_name, text) => {
    const lines = (await (await historyOfText(text)).all()).map(({ line }) => line);
    process.env.RELIST_MAX_RECORD_BYTES = '8192';
    const history = await historyOfText(text);
    expect(await history.state()).toEqual(objects);
    expect(await history.summary()).toMatchObject({ records: 300, warnings: [] });
    expect((await history.all()).map(({ line }) => line)).toEqual(lines);
  });
});

test.each([
  ['JSON', '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"constructor"},"stringData":{"__proto__":"x"}}'],
  ['YAML', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: constructor}\ndata:\n  __proto__: x\n'],
])('__proto__ stays data in %s', async (_name, text) => {
  const [object] = await (await historyOfText(text)).state();
  expect(Object.keys(object!.data)).toEqual(['__proto__']);
});
