// Models of public bugs, and of correct controllers that look like bugs. All are model-labelled.
import { bugs, correct } from '../fixtures/patterns/cases.mjs';
import { replayCase, titlesOf } from '../support/patterns.js';
import { renaming } from '../support/renaming.js';

const FOUND_AS = {
  'rabbitmq/cluster-operator#648': ['error destructive/deleted'],
  'SlinkyProject/slurm-operator#240': ['error missed-reconcile/no-requeue'],
  'kubernetes-sigs/cluster-api-operator#589': ['warning unreverted-drift/outside-edit'],
  'kubevirt/ssp-operator#145': ['error unreverted-drift/outside-edit'],
  'Orange-OpenSource/casskop#370': ['error failing/error'],
  'ory/oathkeeper-maester#36': ['error collision/shared-object'],
  'pravega/zookeeper-operator#513': ['error invariant/new-members-start-empty'],
  'behind-a-cleared-job': ['error history-dependent/history'],
  'behind-a-word': ['error history-dependent/history'],
  'behind-a-tally': ['warning history-dependent/history'],
};
const WARNED = { 'disk-fixed-at-creation': ['warning history-dependent/history'] };

const forms = [
  ...Object.entries(bugs).flatMap(([name, given]) => [
    { name: `${name}, faulty`, given, isFixed: false, expected: FOUND_AS[name] },
    { name: `${name}, fixed`, given, isFixed: true, expected: [] },
  ]),
  ...Object.entries(correct).map(([name, given]) => ({ name, given, isFixed: true, expected: WARNED[name] ?? [] })),
].map((form, index) => ({ ...form, seed: index + 1 }));

test.each(forms)('$name', async ({ given, isFixed, expected, seed }) => {
  const report = await replayCase(given, given.controller(isFixed), { seed });

  expect(titlesOf(report)).toEqual(expected);
  expect(report.verdict).not.toBe('inconclusive');
});

test.each(forms)(
  '$name, with every name of its custom kind turned to nonsense',
  async ({ given, isFixed, expected, seed }) => {
    const renamed = renaming(seed);
    const report = await replayCase(
      { ...given, log: renamed.log(given.log) },
      renamed.reconciler(given.controller(isFixed)),
      { seed },
    );

    expect(titlesOf(report)).toEqual(expected);
    expect(JSON.stringify(report.divergences.map(({ changes }) => changes))).not.toMatch(
      /status\.(conditions|reservedGib)/,
    );
  },
);
