import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { historyOfText, readHistory } from '#events';
import { exampleLog, scratchFolder } from '../support/cli.js';
import { at, audit, base64, jsonLines, list, manifest, stored, storyOf, summaryOf, watch } from './builders.js';

const final = stored('web', 2, { data: { greeting: 'grüß 😀' } });
const events = [audit(1, 'create', stored('web', 1)), audit(2, 'update', final)];
const texts = events.map((event) => JSON.stringify(event));
const plain = jsonLines(events);
const pretty = (value: unknown) => JSON.stringify(value, null, 2);
const quoted = (cell: string) => `"${cell.replaceAll('"', '""')}"`;
const eachLine = (format: (text: string) => string) => texts.map(format).join('\n');

const gke = events.map(({ verb, responseObject, stageTimestamp, auditID }) => ({
  insertId: auditID,
  timestamp: stageTimestamp,
  protoPayload: {
    serviceName: 'k8s.io',
    methodName: `io.k8s.core.v1.configmaps.${verb}`,
    resourceName: 'core/v1/namespaces/shop/configmaps/web',
    authenticationInfo: { principalEmail: 'admin' },
    response: { '@type': 'core.k8s.io/v1.ConfigMap', ...responseObject },
    status: {},
  },
}));
const aksRows = events.map((event) => ({
  AuditId: event.auditID,
  Verb: event.verb,
  Stage: event.stage,
  StageReceivedTime: event.stageTimestamp,
  User: JSON.stringify(event.user),
  ObjectRef: JSON.stringify(event.objectRef),
  ResponseObject: JSON.stringify(event.responseObject),
}));

function otlpValue(value: unknown): object {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'number') return { intValue: `${value}` };
  const values = Object.entries(value ?? {}).flatMap(([key, field]) => (field ? { key, value: otlpValue(field) } : []));
  return { kvlistValue: { values } };
}
const lowerCased = (value: object) =>
  Object.fromEntries(Object.entries(value).map(([key, field]) => [key.toLowerCase(), field]));

/** One file, stored without compression. */
function zip(name: string, content: string): Buffer {
  const data = Buffer.from(content);
  const sizes = Buffer.alloc(26);
  [crc32(data), data.length, data.length, name.length].forEach((value, index) =>
    sizes.writeUInt32LE(value, 10 + index * 4),
  );
  const bytes = (text: string) => Buffer.from(text, 'latin1');
  const entry = Buffer.concat([bytes('PK\x03\x04'), sizes, bytes(name), data]);
  const index = Buffer.concat([bytes('PK\x01\x02\0\0'), sizes, Buffer.alloc(14), bytes(name)]);
  const end = Buffer.concat([bytes('PK\x05\x06\0\0\0\0\x01\0\x01\0'), Buffer.alloc(10)]);
  end.writeUInt32LE(index.length, 12);
  end.writeUInt32LE(entry.length, 16);
  return Buffer.concat([entry, index, end]);
}

const SHAPES: Record<string, string | Buffer> = {
  'JSON lines': plain,
  'CRLF, a byte-order mark and blank lines': `\uFEFF${texts.join('\r\n\r\n')}`,
  'carriage returns alone': texts.join('\r'),
  'UTF-16 from PowerShell': Buffer.from(`\uFEFF${plain}`, 'utf16le'),
  'big-endian UTF-16 without a mark': Buffer.from(plain, 'utf16le').swap16(),
  'indented documents back to back': events.map(pretty).join('\n'),
  'documents with nothing between them': texts.join(''),
  'a JSON array': pretty(events),
  'an EventList whose items lack kind': pretty({
    kind: 'EventList',
    items: events.map((event) => ({ ...event, kind: undefined })),
  }),
  'YAML documents': events.map((event) => stringify(event)).join('---\n'),
  'JSON documents between YAML separators': `---\n${texts.join('\n---\n')}`,
  'YAML in a Markdown fence': `\`\`\`yaml\n${stringify(events)}\`\`\`\n`,
  'lines as JSON strings': jsonLines(texts),
  'a node name before each line': eachLine((text) => `ip-10-0-1-2.ec2.internal ${text}`),
  'a bracketed prefix': eachLine((text) => `[pod/kube-apiserver/kube-apiserver] ${text}`),
  "a container runtime's partial lines": eachLine(
    (text) => `${at(0)} stdout P ${text.slice(0, 99)}\n${at(0)} stdout F ${text.slice(99)}`,
  ),
  "Docker's JSON file": jsonLines(texts.map((text) => ({ log: `${text}\n`, stream: 'stdout' }))),
  'an EKS subscription': JSON.stringify({
    messageType: 'DATA_MESSAGE',
    logEvents: texts.map((message) => ({ id: '1', message })),
  }),
  'EKS filter-log-events': pretty({ events: texts.map((message) => ({ message })), searchedLogStreams: [] }),
  'CloudWatch Logs Insights': pretty({
    results: texts.map((value) => [
      { field: '@ptr', value: 'x' },
      { field: '@message', value },
    ]),
  }),
  'CloudWatch CSV': `timestamp,message\n${eachLine((text) => `1740798000000,${quoted(text)}`)}`,
  'CSV with semicolons, and spaces around its cells': `t;m;z\n${eachLine((text) => `1;${quoted(text)} ; z`)}`,
  "the AWS command line's text": eachLine((text) => `EVENTS\t38\tkube-apiserver-audit\t${text}\t1740798000000`),
  "the AWS command line's YAML": stringify({ events: texts.map((message) => ({ message })) }),
  "CloudWatch's message to Lambda": JSON.stringify({
    awslogs: { data: gzipSync(pretty({ logEvents: texts.map((message) => ({ message })) })).toString('base64') },
  }),
  "Athena's lower-case columns": jsonLines(
    events.map((event) => lowerCased({ ...event, objectRef: lowerCased(event.objectRef) })),
  ),
  'GKE entries from Pub/Sub': pretty(gke.map((entry) => ({ message: { data: base64(JSON.stringify(entry)) } }))),
  'GKE entries from BigQuery': jsonLines(
    gke.map(({ protoPayload: { response, ...payload }, ...entry }) => ({
      ...entry,
      protopayload_auditlog: { ...payload, responseJson: JSON.stringify(response) },
    })),
  ),
  'GKE entries from Log Analytics': jsonLines(
    gke.map(({ protoPayload: { methodName, resourceName, response }, timestamp }) => ({
      timestamp,
      proto_payload: {
        audit_log: {
          method_name: methodName,
          resource_name: resourceName,
          authentication_info: { principal_email: 'admin' },
          response,
        },
      },
    })),
  ),
  'GKE payloads alone': jsonLines(gke.map(({ protoPayload }) => protoPayload)),
  'GKE entries, newest first': pretty(gke.toReversed()),
  'GKE entries as YAML': gke.map((entry) => `---\n${stringify(entry)}`).join(''),
  'AKS records': JSON.stringify({ records: texts.map((log) => ({ category: 'kube-audit', properties: { log } })) }),
  'AKSAudit rows': pretty(aksRows),
  'AKSAudit as CSV': [Object.keys(aksRows[0]!), ...aksRows.map((row) => Object.values(row).map(quoted))].join('\r\n'),
  'a Log Analytics table': pretty({ tables: [{ columns: [{ name: 'log_s' }], rows: texts.map((text) => [text]) }] }),
  OTLP: pretty({
    resourceLogs: [
      {
        scopeLogs: [
          {
            logRecords: texts.map((stringValue) => ({
              body: { stringValue },
              attributes: [{ value: { arrayValue: { values: [{}] } } }],
            })),
          },
        ],
      },
    ],
  }),
  'OTLP with parsed bodies': jsonLines(events.map((event) => ({ body: otlpValue(event) }))),
  'bodies as JSON in strings': jsonLines(
    events.map((event) => ({ ...event, responseObject: JSON.stringify(event.responseObject) })),
  ),
  "Splunk's fields beside the raw event": jsonLines(
    events.map(({ verb, auditID }, index) => ({
      result: { verb, auditID, 'objectRef.name': 'web', _raw: texts[index] },
    })),
  ),
  "Datadog's attributes": pretty({
    data: events.map(({ verb, user, ...event }) => ({
      attributes: { attributes: { ...event, http: { method: verb }, usr: { id: user.username } } },
    })),
  }),
  'Elasticsearch hits': pretty({
    hits: { total: 2, hits: events.map((audit) => ({ _source: { kubernetes: { audit } } })) },
  }),
  'Fluent Bit pairs': jsonLines(events.map((event) => [1740798000.5, event])),
  'a Loki result': pretty({
    status: 'success',
    data: { result: [{ stream: { job: 'audit' }, values: texts.map((text) => ['1', text]) }] },
  }),
  gzip: gzipSync(plain),
  'gzip twice': gzipSync(gzipSync(plain)),
  'gzip members joined': Buffer.concat(texts.map((text) => gzipSync(`${text}\n`))),
  zip: zip('audit.log', plain),
};

test.each(Object.keys(SHAPES))('an audit log reads the same as %s', async (shape) => {
  const history = await historyOfText(SHAPES[shape]!);
  expect(await history.summary()).toMatchObject({ format: 'audit', records: 2, actors: { admin: 2 }, warnings: [] });
  expect(await storyOf(history)).toEqual(['create ConfigMap shop/web', 'update ConfigMap shop/web']);
  expect(await history.state()).toEqual([final]);
});

test.each([
  [
    'dotted keys',
    { verb: 'create', auditID: 'a', requestURI: '/api/v1/pods', 'user.username': 'ops', 'responseStatus.code': '403' },
  ],
  [
    "Datadog's attributes",
    {
      auditID: 'a',
      stage: 'ResponseComplete',
      http: { method: 'create', status_code: 403, url_details: { path: '/api/v1/pods' } },
    },
  ],
  ["a GKE code's name", { protoPayload: { ...gke[0]!.protoPayload, status: { code: 'PERMISSION_DENIED' } } }],
])('a refusal is not taken for a write, in %s', async (_name, record) => {
  expect((await (await historyOfText(jsonLines([record]))).all()).map(({ refusal }) => refusal?.code)).toEqual([403]);
});

describe('snapshots', () => {
  const [a, b] = [stored('a', 1), stored('b', 2)];
  const untyped = [a, b].map(({ metadata }) => ({ metadata }));
  const podLog = `==== START logs for container web of pod shop/web ====\n${JSON.stringify(stored('c', 3))}\nkind: {\n==== END logs for container web of pod shop/web ====\n`;

  test.each([
    ['a List in YAML', stringify(list(a, b), { indentSeq: false })],
    ['a typed List with its kind last', pretty({ apiVersion: 'v1', items: untyped, kind: 'ConfigMapList' })],
    ['a bare YAML array', stringify([a, b])],
    ['a List with a name', pretty({ ...list(a, b), metadata: { name: 'all' } })],
    ['Lists appended to one file', stringify(list(a)) + stringify(list(b))],
    ['objects appended to one file', stringify(a) + stringify(b)],
    ['a cluster-info dump', `${pretty(list(a))}\n${podLog}${pretty(list(b))}`],
    ['a cluster-info dump in YAML', `${stringify(list(a))}${podLog}---\n${stringify(list(b))}`],
  ])('%s gives its objects', async (_name, text) => {
    const history = await historyOfText(text);
    expect(await history.state()).toEqual([a, b]);
    expect(history.warnings).toEqual([]);
  });

  test('items without a type take it from their selfLink, or from their place in a support bundle', async () => {
    const linked = { metadata: { ...a.metadata, selfLink: '/apis/apps/v1/namespaces/shop/deployments/a' } };
    const history = await historyOfText(pretty([linked, untyped[1]]), 'bundle/cluster-resources/pvcs/shop.json');
    expect(await history.state()).toMatchObject([
      { apiVersion: 'apps/v1', kind: 'Deployment' },
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
    ]);
  });

  test.each([
    ['JSON', pretty, [5, 16]],
    ['YAML', stringify, [4, 12]],
  ])('each item of a List in %s has its own line', async (_name, format, lines) => {
    const history = await historyOfText(format(list(a, b)));
    expect((await history.all()).map(({ line }) => line)).toEqual(lines);
  });
});

describe('YAML', () => {
  const specOf = async (text: string) =>
    (await (await historyOfText(`apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n${text}`)).state())[0];

  test('scalars mean what they mean to kubectl, and text stays text', async () => {
    const pod = await specOf(
      'spec: {hostNetwork: yes, mode: 0644, since: 2025-01-01, x: y}\ndata: {debug: on, pin: 0123}',
    );
    expect(pod).toMatchObject({
      spec: { hostNetwork: true, mode: 420, since: '2025-01-01', x: 'y' },
      data: { debug: 'on', pin: '0123' },
    });
  });

  test('anchors and merge keys work', async () => {
    expect((await specOf('spec:\n  a: &base {x: 1}\n  b: {<<: *base, z: 2}'))!.spec.b).toEqual({ x: 1, z: 2 });
  });

  test("Helm's release notes are no part of a manifest", async () => {
    const [hook, main] = [manifest('hook'), manifest('main')].map((object) => stringify(object));
    const text = `NAME: web\nSTATUS: pending-install\nHOOKS:\n---\n${hook}MANIFEST:\n---\n${main}\nNOTES:\nThank you.\n  Run: it\n`;
    const history = await historyOfText(text);
    expect(await history.state()).toEqual(
      ['hook', 'main'].map((name) => manifest(name, { metadata: { namespace: 'default' } })),
    );
    expect(history.warnings).toEqual([]);
  });

  test('a prompt costs its own line, and not the document', async () => {
    const summary = await summaryOf(`$ kubectl get cm a -o yaml\n${stringify(stored('a', 1))}$ \n`);
    expect([summary.objects, summary.skipped]).toEqual([1, { damaged: 2 }]);
  });

  test('a repeated inner key takes its last value, with a warning', async () => {
    const history = await historyOfText(`${stringify(manifest('a'))}data:\n  mode: old\n  mode: new\n`);
    expect((await history.state())[0]!.data).toEqual({ mode: 'new' });
    expect(history.warnings).toEqual(['log, line 7: a YAML key is repeated, so its last value is taken.']);
  });

  test('a no-break space after a colon is named', async () => {
    const { warnings } = await summaryOf(`${stringify(manifest('a'))}data:\n  mode:\u00a0new\n`);
    expect(warnings).toEqual([expect.stringMatching(/line 6: .*no-break space/)]);
  });

  test('each manifest with generateName is an object of its own', async () => {
    const job = 'apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: run-}\n---\n';
    expect(await storyOf(historyOfText(job + job))).toEqual([
      'create Job default/run-00001',
      'create Job default/run-00005',
    ]);
  });

  test('flow style, comments and empty documents are read', async () => {
    const text =
      '# a story\n---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }\n---\n---\n{ type: DELETED, object: { apiVersion: v1, kind: ConfigMap, metadata: { name: a } } }\n';
    expect(await storyOf(historyOfText(text))).toEqual([
      'create ConfigMap default/a',
      'delete ConfigMap default/a gone',
    ]);
  });
});

describe('several files', () => {
  const folder = scratchFolder();
  const whole = exampleLog('ingress-foreign-class.audit.jsonl');
  const lines = readFileSync(whole, 'utf8').split('\n');
  beforeAll(() => {
    mkdirSync(join(folder, 'logs/old'), { recursive: true });
    writeFileSync(join(folder, 'logs/audit.log'), lines.slice(270).join('\n'));
    writeFileSync(join(folder, 'logs/old/audit.log.1.gz'), gzipSync(lines.slice(0, 300).join('\n')));
    writeFileSync(join(folder, 'logs/notes.txt'), 'Collected after the outage.');
    writeFileSync(join(folder, 'logs/events.json'), pretty(list(manifest('a', { kind: 'Event' }))));
    execFileSync('tar', ['-czf', 'logs.tgz', 'logs'], { cwd: folder });
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test.each(['logs', 'logs.tgz'])('rotated files that overlap count once, in %s', async (name) => {
    const [history, expected] = [await readHistory([join(folder, name)]), await readHistory([whole])];
    expect(await storyOf(history)).toEqual(await storyOf(expected));
    expect(await history.state()).toEqual(await expected.state());
    expect((await history.summary()).skipped.duplicate).toBeGreaterThan(0);
    expect(history.warnings).toEqual([expect.stringMatching(/^Not read: .*notes.txt seems to be plain text/)]);
  });

  test('a missing file is named', async () => {
    await expect(readHistory([join(folder, 'nope')])).rejects.toThrow(/Cannot read .*nope: there is no such file/);
  });
});

test.each([
  ['Go', { Type: 'ADDED', Object: stored('a', 1) }],
  ['Python', { type: 'ADDED', object: { api_version: 'v1' }, raw_object: stored('a', 1) }],
])("a watch event is read as %s's client dumps it", async (_name, event) => {
  expect(await storyOf(historyOfText(jsonLines([event])))).toEqual(['create ConfigMap shop/a']);
});

test('bookmarks and watch errors are counted, and an error warns of a gap', async () => {
  const summary = await summaryOf(
    jsonLines([watch('BOOKMARK', {}), watch('ADDED', stored('a', 1)), watch('ERROR', { code: 410 })]),
  );
  expect(summary).toMatchObject({ events: 1, skipped: { bookmark: 1, 'watch-error': 1 } });
  expect(summary.warnings).toEqual(['log, line 3: the watch failed (410), so changes may be missing.']);
});

test('an audit event written by hand needs few fields', async () => {
  const history = await historyOfText(
    jsonLines([
      { verb: 'create', user: 'ops', responseObject: manifest('a') },
      { verb: 'delete', requestURI: '/api/v1/namespaces/default/configmaps/a' },
    ]),
  );
  expect(await storyOf(history)).toEqual(['create ConfigMap default/a', 'delete ConfigMap default/a gone']);
  expect(history.outline[0]!.actor).toBe('ops');
});

test('numbers that an export of a watch stream wrote as text are restored, or else named', async () => {
  const exported = (kind: string) =>
    jsonLines([
      watch(
        'ADDED',
        stored('a', 1, { kind, metadata: { generation: '2' }, spec: { ports: [{ name: '1', port: '80' }] } }),
      ),
    ]);
  expect(await (await historyOfText(exported('Service'))).state()).toMatchObject([
    { metadata: { generation: 2, resourceVersion: '1' }, spec: { ports: [{ name: '1', port: 80 }] } },
  ]);
  expect((await historyOfText(exported('Widget'))).warnings).toEqual([expect.stringContaining('exported as text')]);
});
