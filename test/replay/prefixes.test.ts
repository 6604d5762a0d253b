import { readHistory } from '#events';
import { buildScenario, PERTURBATIONS } from '#replay';
import egress from '../../dist/libs/reconcilers/tailscale-egress/index.js';
import ingress from '../../dist/libs/reconcilers/tailscale-ingress/index.js';
import { Plan } from '../../dist/libs/replay/exploration/plan.js';
import { fingerprintOf, terrainOf } from '../../dist/libs/replay/exploration/survey.js';
import { Judge } from '../../dist/libs/replay/trial/judge.js';
import { exampleLog } from '../support/cli.js';

test.each([
  ['ingress-foreign-class', ingress.at(-2)],
  ['egress-port-names', egress.at(-1)],
])('on %s, a trial forked from a shared prefix does exactly what it does from the start', async (log, reconciler) => {
  const history = await readHistory([exampleLog(`${log}.audit.jsonl`)]);
  const { events, identities } = buildScenario(await history.all(), { actors: reconciler.actor });
  const session = { kinds: new Map(), warnings: new Set(), doubts: new Map(), work: 0 };
  const [whole, forked] = [0, 1].map(
    () => new Judge(reconciler, { events, identities, invariants: [], seed: 3 }, session),
  );
  forked.sharePrefixes();
  const plan = new Plan(await terrainOf(whole), PERTURBATIONS, 3);
  const calm = await forked.calm();
  let shared = 0;
  for (let trial = 1; trial < 60; trial++) {
    const [expected, actual] = [await whole.run(plan.choicesOf(trial)), await forked.run(plan.choicesOf(trial))];
    expect(fingerprintOf(actual)).toBe(fingerprintOf(expected));
    expect(actual.findings.map(({ cause, subject }) => [cause, subject])).toEqual(
      expected.findings.map(({ cause, subject }) => [cause, subject]),
    );
    if (await forked.prefixes.longestFor(plan.choicesOf(trial), calm)) shared++;
  }
  expect(shared).toBeGreaterThan(20);
});
