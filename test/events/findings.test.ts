import { readdirSync } from 'node:fs';
import { readHistory } from '#events';
import { exampleLog } from '../support/cli.js';
import { at, audit, bodiless, by, historyOf, list, stored } from './builders.js';

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const refused = (seconds: number, code: number, message = 'no') =>
  bodiless(seconds, 'update', stored('web', 1), { responseStatus: { code, message } });
const rewrite = (index: number, seconds: number, data: object, actor = 'operator') =>
  audit(seconds, 'update', stored('web', index + 1, { data }), by(actor));
const dying = stored('web', 2, { metadata: { finalizers: ['example.com/hold'], deletionTimestamp: at(0) } });
const later = (seconds: number) => bodiless(seconds, 'get', dying);
const leader = (index: number) =>
  stored('web', index, { metadata: { annotations: { 'control-plane.alpha.kubernetes.io/leader': at(index) } } });

test.each<[string, object[], RegExp]>([
  [
    'refusals for one reason',
    times(3, (i) => refused(i, 403, `quota ${i} exceeded`)),
    /^rejected-write: admin was refused 3 times writing ConfigMap shop\/web, with 403/,
  ],
  [
    'a value that flips',
    times(12, (i) => rewrite(i, i / 10, { a: `${i % 2}` })),
    /^hot-loop: ConfigMap shop\/web was written 12 times in 1 s by operator, changing data.a/,
  ],
  ['a timestamp rewritten', times(12, (i) => rewrite(i, i, { checked: at(i) })), /^hot-loop/],
  ['a counter', times(60, (i) => rewrite(i, i / 10, { count: `${i}` })), /^hot-loop/],
  [
    'two writers undoing each other slowly',
    times(8, (i) => rewrite(i, i * 60, { a: `${i % 2}` }, i % 2 ? 'argo' : 'hpa')),
    /^hot-loop: .* by hpa and argo/,
  ],
  [
    'a finalizer that stays',
    [audit(0, 'delete', dying), later(3600)],
    /^stuck-deletion: .* 60 min later is still held by example.com\/hold/,
  ],
  [
    'the same in a snapshot',
    [list(dying, stored('db', 3, { metadata: { creationTimestamp: at(900) } }))],
    /^stuck-deletion/,
  ],
])('finds %s', async (_name, records, expected) => {
  const { findings } = await (await historyOf(records)).summary();
  expect(findings.map(({ kind, summary }) => `${kind}: ${summary}`)).toEqual([expect.stringMatching(expected)]);
});

test.each<[string, object[]]>([
  ['conflicts', times(20, (i) => refused(i, 409))],
  ['a terminating namespace', times(20, (i) => refused(i, 403, 'namespace shop because it is being terminated'))],
  ['two refusals', times(2, (i) => refused(i, 422))],
  [
    'a rollout',
    times(200, (i) => rewrite(i, i / 10, { ready: `${i}` }, 'system:serviceaccount:kube-system:deployment-controller')),
  ],
  ['a heartbeat every ten seconds', times(60, (i) => rewrite(i, i * 10, { checked: at(i * 10) }))],
  ['a leader lock', times(60, (i) => audit(i * 2, 'update', leader(i + 1)))],
  ['a deletion just before the log ends', [audit(0, 'delete', dying), later(20)]],
  [
    'a deletion that a bodiless write may have finished',
    [audit(0, 'delete', dying), bodiless(5, 'patch', dying), later(3600)],
  ],
])('finds nothing in %s', async (_name, records) => {
  expect((await (await historyOf(records)).summary()).findings).toEqual([]);
});

test("of the recorded logs, only the one with the operator's refused writes has a finding", async () => {
  const found: string[] = [];
  for (const name of readdirSync(exampleLog(''))) {
    const { findings } = await (await readHistory([exampleLog(name)])).summary();
    found.push(
      ...findings.map(
        ({ kind, actors, summary }) => `${name} ${kind} ${actors} ${summary.split(': ').slice(-2).join(': ')}`,
      ),
    );
  }
  expect(found).toEqual([
    'egress-port-names.audit.jsonl rejected-write system:serviceaccount:tailscale:operator spec.ports[0].name: Required value',
  ]);
});
