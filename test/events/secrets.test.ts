import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { historyOfText, isSecretPlaceholder } from '#events';
import {
  audit,
  base64,
  bodiless,
  fixture,
  historyOfChunks,
  historyOf,
  jsonLines,
  manifest,
  stored,
} from './builders.js';

const VALUE = 'correct-horse-battery';
const secret = (version: number, fields: object) => stored('db', version, { kind: 'Secret', ...fields });
const empty = secret(1, { data: {} });
const patch = (requestObject: unknown) => bodiless(2, 'patch', empty, { requestObject });
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const applied = JSON.stringify(manifest('db', { kind: 'Secret', stringData: { password: VALUE } }));
const annotated = (annotations: object, data = {}) =>
  audit(2, 'update', secret(2, { metadata: { annotations }, data }));
const asYaml = `apiVersion: v1\nkind: Secret\nstringData:\n  password: ${VALUE}\n`;
const holding = (text: string) => manifest('bundle', { data: { text } });
const refused = (object: typeof empty, message: string, requestObject?: object) =>
  bodiless(2, 'update', object, { requestObject, responseStatus: { code: 400, message } });

test.each<[string, unknown]>([
  ['YAML in a text', holding(`a: 1\n---\n${asYaml}`)],
  ['YAML in JSON in a text', holding(JSON.stringify(holding(asYaml)))],
  ['a List in a text', holding(`kind: SecretList\nitems:\n- data: {password: ${base64(VALUE)}}`)],
  ['a template', holding(`{{- if .enabled }}\n${asYaml}{{- end }}`)],
  ['a script', holding(`kubectl apply -f - <<EOF\n${asYaml}EOF`)],
  ['JSON nested past the limit', holding('['.repeat(10_000) + applied + ']'.repeat(10_000))],
  [
    'an annotation nested past the limit',
    annotated({ a: `{"data":${'['.repeat(10_000)}"${VALUE}"${']'.repeat(10_000)}}` }),
  ],
  ['a refusal that quotes a line', refused(empty, `yaml: cannot unmarshal !!str \`${VALUE}\` into map`)],
  [
    'a refusal of an object that holds a Secret',
    refused(stored('b', 1), `data.text: bad token "${VALUE}"`, holding(asYaml)),
  ],
  ['data', audit(2, 'update', secret(2, { data: { password: base64(VALUE) } }))],
  ['stringData', manifest('db', { kind: 'Secret', stringData: { password: VALUE } })],
  ['a mistyped kind', manifest('db', { kind: 'secret', stringData: { password: VALUE } })],
  ['a mistyped field', manifest('db', { kind: 'Secret', stringdata: { password: VALUE } })],
  ['a key that was not indented', manifest('db', { kind: 'Secret', stringData: null, password: VALUE })],
  ['data that is not a map', manifest('db', { kind: 'Secret', data: [VALUE], stringData: VALUE })],
  ['the last applied configuration', annotated({ [LAST_APPLIED]: applied })],
  ['a damaged last applied configuration', annotated({ [LAST_APPLIED]: applied.slice(0, -2) })],
  ['an annotation that copies a value', annotated({ note: `was ${VALUE}` }, { password: base64(VALUE) })],
  [
    'a list that was read',
    audit(2, 'list', empty, {
      responseObject: {
        kind: 'SecretList',
        items: [{ metadata: stored('x', 2).metadata, data: { a: base64(VALUE) } }],
      },
    }),
  ],
  ['a merge patch', patch({ stringData: { password: VALUE } })],
  ['a JSON patch of one key', patch([{ op: 'add', path: '/data/password', value: base64(VALUE) }])],
  ['a JSON patch of stringData', patch([{ op: 'add', path: '/stringData', value: { password: VALUE } }])],
  [
    'a JSON patch of the annotation',
    patch([{ op: 'add', path: `/metadata/annotations/${LAST_APPLIED.replace('/', '~1')}`, value: applied }]),
  ],
  [
    'a refusal',
    bodiless(2, 'patch', empty, {
      responseStatus: { code: 422, message: `patch: Invalid value: "map[data:map[a:${VALUE}]]"` },
    }),
  ],
  [
    'a refusal by a policy',
    bodiless(2, 'patch', empty, {
      responseStatus: { code: 422, message: `policy 'p' denied request: ${VALUE} is weak` },
    }),
  ],
  [
    'a Secret inside another object',
    manifest('t', { apiVersion: 'example.com/v1', kind: 'Template', objects: [JSON.parse(applied)], note: applied }),
  ],
])('nothing stored or shown has a value from %s', async (_name, record) => {
  const history = await historyOf([audit(1, 'create', empty), record]);
  const everything = JSON.stringify([history.records, await history.page({ limit: 9 }), await history.summary()]);
  expect(history.records).toHaveLength(2);
  expect(everything).not.toContain(VALUE);
  expect(everything).not.toContain(base64(VALUE));
});

test('a warning does not quote the damaged line', async () => {
  const history = await historyOfText(`${jsonLines([empty])}{"kind":"Secret","stringData":{"a":${VALUE}}}\n`);
  expect(history.warnings).toEqual(['log, line 2: skipped, because it is not valid JSON.']);
});

test('placeholders are numbered by first appearance, so a change stays a change under any key', async () => {
  const log = [
    audit(1, 'create', secret(1, { data: { a: base64('one'), b: '' } })),
    patch({ stringData: { a: 'two', c: 'one' } }),
    bodiless(3, 'patch', empty, { requestObject: [{ op: 'add', path: '/data/d', value: base64('two') }] }),
  ];
  const [history, other] = [await historyOf(log), await historyOf(log)];
  const [first, second] = [1, 2].map((number) => base64(`relist-secret: ${number}`));
  expect((await history.state())[0]!.data).toEqual({ a: second, b: '', c: first, d: second });
  expect(history.records[0]!.body).not.toBe(other.records[0]!.body);
  expect(await history.all()).toEqual(await other.all());
  expect([first!, 'relist-secret: 1', base64('one')].map(isSecretPlaceholder)).toEqual([true, true, false]);
});

test('keepSecrets keeps the values', async () => {
  const history = await historyOfText(applied, 'log', { keepSecrets: true });
  expect((await history.state())[0]!.data).toEqual({ password: base64(VALUE) });
});

test('no canary of the embedded Secrets is stored or shown', async () => {
  const history = await historyOfChunks([readFileSync(fixture('embedded-secrets.jsonl'))]);
  const everything = JSON.stringify([history.records, await history.all(), await history.summary()]);
  expect(history.records).toHaveLength(10);
  expect(everything).not.toMatch(/CANARY|Q0FOQVJZ/);
});

test('a text keeps what is not a Secret, and manifests in base64 are hidden whole', async () => {
  const reference = '# kept\nkind: Binding\nsubject: {kind: Secret, name: db}\ndata: {a: b}\n';
  const history = await historyOf([
    manifest('a', { data: { text: `${reference}---\n${asYaml}`, packed: base64(asYaml) } }),
  ]);
  const { text, packed } = (await history.state())[0]!.data;
  expect(text.startsWith(reference)).toBe(true);
  expect(parseAllDocuments(text)[1]!.toJS().data).toEqual({ password: base64('relist-secret: 1') });
  expect(packed).toBe(base64('relist-secret: 2'));
});

test('a text of 10,000 brackets around the word is stored as it is', async () => {
  const text = `${'['.repeat(10_000)}"Secret"${']'.repeat(10_000)}`;
  expect(await (await historyOf([holding(text)])).state()).toMatchObject([{ data: { text } }]);
});

test.each([
  'secrets "db" is forbidden: User "ann" cannot create resource "secrets" in API group "" in the namespace "shop"',
  'Operation cannot be fulfilled on secrets "db": the object has been modified',
])('a refusal that quotes only names is kept whole (%#)', async (message) => {
  expect((await historyOf([refused(empty, message)])).outline[0]!.refusal!.message).toBe(message);
});
