import { readHistory } from '#events';
import { buildScenario, PERTURBATIONS } from '#replay';
import { moduleDriver } from '#runtime';
import { Notes } from '#trial';
import egress from '../../dist/libs/reconcilers/tailscale-egress/index.js';
import ingress from '../../dist/libs/reconcilers/tailscale-ingress/index.js';
import { Plan } from '../../dist/libs/replay/exploration/plan.js';
import { fingerprintOf, terrainOf } from '../../dist/libs/replay/exploration/survey.js';
import { check } from '../../dist/libs/replay/lab/judge.js';
import { Lab } from '../../dist/libs/replay/lab/lab.js';
import { subjectWith } from '../../dist/libs/replay/subject.js';
import { exampleLog } from '../support/cli.js';

test.each([
  ['ingress-foreign-class', ingress.at(-2)],
  ['egress-port-names', egress.at(-1)],
])('on %s, a trial forked from a shared prefix does exactly what it does from the start', async (log, reconciler) => {
  const history = await readHistory([exampleLog(`${log}.audit.jsonl`)]);
  const { events, identities } = buildScenario(await history.all(), { actors: reconciler.actor });
  const subject = subjectWith(moduleDriver(reconciler));
  const session = { notes: new Notes(), work: 0 };
  const [whole, forked] = [false, true].map(
    (sharesPrefixes) => new Lab(subject, session, { events, identities, invariants: [], seed: 3 }, { sharesPrefixes }),
  );
  const plan = new Plan(await terrainOf(whole), PERTURBATIONS, 3);
  const found = async (lab, trial) =>
    (await check(lab, trial.choices, undefined, trial)).map(({ cause, subject }) => [cause, subject]);
  let shared = 0;
  for (let trial = 1; trial < 60; trial++) {
    const [expected, actual] = [await whole.trial(plan.choicesOf(trial)), await forked.trial(plan.choicesOf(trial))];
    expect(fingerprintOf(actual.seen)).toBe(fingerprintOf(expected.seen));
    expect(await found(forked, actual)).toEqual(await found(whole, expected));
    if (actual.run.past) shared++;
  }
  expect(shared).toBeGreaterThan(20);
});
