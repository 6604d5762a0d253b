import { execFileSync } from 'node:child_process';
import type { Divergence, Report } from '#replay';
import {
  comparisonMarkdown,
  formatComparison,
  formatJunit,
  formatReport,
  reportMarkdown,
  shellCommand,
} from '#reporting';

function reportWith(text: string, overrides: Partial<Divergence> = {}): Report {
  const object = { apiVersion: 'v1', kind: text, namespace: text, name: text };
  const trigger = { sequence: 1, file: text, line: 2, time: text, object, actor: text };
  const divergence = {
    id: 'abc',
    kind: 'rejected-write',
    cause: text,
    severity: 'error',
    summary: text,
    subjects: [object],
    trigger,
    occurrences: [],
    blockers: [object],
    delivery: { watch: object, list: [object], queued: [object] },
    needs: [],
    trialsAffected: 1,
    whatIf: false,
    changes: [{ object, path: text, expected: text, actual: null }],
    trace: [text],
    reproduction: { events: [] },
    ...overrides,
  } as unknown as Divergence;
  return {
    reconciler: { name: text, version: text, digest: '' },
    verdict: 'diverged',
    seed: 1,
    trials: 1,
    perturbations: [],
    events: { replayed: 1, skipped: { [text]: 1 } },
    warnings: [text],
    fidelity: { matched: 0, differing: [object] },
    timing: { totalMs: 1, trialsPerSecond: 1 },
    divergences: [divergence],
  };
}

const CONTROLS = 'a\x1b[2J\x07\r\x00\x9b\u202e\nforged';

test('control characters from a log reach no output raw, and start no line', () => {
  const report = reportWith(CONTROLS);
  const upgrades = [
    { from: CONTROLS, to: CONTROLS, refused: [], deleted: report.divergences[0]!.subjects, restarted: [] },
  ];
  const comparison = {
    versions: [report, report],
    introduced: [],
    fixed: [],
    changes: report.divergences[0]!.changes,
    upgrades,
    regressed: true,
  };
  const options = { description: CONTROLS, rerun: CONTROLS };

  for (const text of [formatReport(report, options), formatComparison(comparison, options), formatJunit([report])]) {
    expect(text).toContain('forged');
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(text).not.toMatch(/^forged/m);
  }
});

test('in Markdown, text from a log stays inside code', () => {
  const report = reportWith('``\n# forged <b>[a](b)');
  const [{ subjects, changes, summary }] = report.divergences as [Divergence];
  const upgrades = [{ from: summary, to: summary, refused: [], deleted: subjects, restarted: [] }];
  const comparison = { versions: [report, report], introduced: [], fixed: [], changes, upgrades, regressed: true };

  for (const markdown of [reportMarkdown(report, { rerun: summary }), comparisonMarkdown(comparison)]) {
    const outsideCode = markdown.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/gs, '');
    expect(markdown).toContain('forged');
    expect(outsideCode).toMatch(/^# Relist: (diverged|regressed)\n[^]*## What was checked/);
    expect(outsideCode).not.toMatch(/forged|[<[`]/);
  }
});

test('markup from a log stays text in JUnit XML', () => {
  const xml = formatJunit([reportWith('"/><x a="&]]>\ud800\uffff')]);

  expect(xml).not.toMatch(/<x|\]\]>|&(?!#\d+;)|[\p{Cs}\uffff]/u);
  expect(xml).toContain('&#34;/&#62;&#60;x');
});

test.each([
  ['an error fails', reportWith('a'), 'failures="1" errors="0"'],
  ['a warning passes', reportWith('a', { severity: 'warning' }), 'failures="0" errors="0"'],
  [
    'inconclusive is a test error',
    { ...reportWith('a'), divergences: [], verdict: 'inconclusive' as const },
    'failures="0" errors="1"',
  ],
])('in JUnit XML, %s', (_name, report, totals) => {
  expect(formatJunit([report])).toContain(totals);
});

test('long values are cut around their first difference', () => {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', name: 'big' };
  const padded = (word: string) => `${'x'.repeat(5000)}${word}${'y'.repeat(5000)}`;
  const text = formatReport(
    reportWith('a', {
      kind: 'fault-dependent',
      changes: [{ object, path: 'data.a', expected: padded('NEW'), actual: padded('OLD') }],
    }),
  );

  expect(text).toMatch(/expected +…x+NEWy+…\n.*actual +…x+OLDy+…/);
  expect(text.length).toBeLessThan(3000);
});

test('a long list says how much of it is left out', () => {
  const subjects = Array.from({ length: 25 }, (_, index) => ({ apiVersion: 'v1', kind: 'Pod', name: `pod-${index}` }));

  expect(formatReport(reportWith('a', { subjects }))).toMatch(/Pod pod-9\n.*and 15 more/);
});

test('a shell gets the words of a printed command back unchanged', () => {
  const words = ['plain.yaml', 'two words', "it's", '$HOME', '*', ''];

  expect(execFileSync('sh', ['-c', shellCommand(['printf', '%s|', ...words])], { encoding: 'utf8' })).toBe(
    `${words.join('|')}|`,
  );
});

test('an invariant shows its complaint, not two values', () => {
  const object = { apiVersion: 'v1', kind: 'Service', name: 'web' };
  const changes = [{ object, path: '', expected: 'no-admin-port', actual: 'exposes port 4191' }];

  expect(formatReport(reportWith('a', { kind: 'invariant', changes }))).toMatch(
    /wrong \| Service web\n +\| +exposes port 4191\n/,
  );
});

test.each([
  [{ trialsAffected: 97 }, 'in 97 of 100 trials; in the rest, a perturbation happens to hide it'],
  [{ trialsAffected: 8, needs: ['restart'] }, 'in 8 of 100 trials'],
  [{ kind: 'history-dependent' }, 'in the baseline, the only one that is compared with a run from scratch'],
  [{ whatIf: true }, 'only after an event that --what-if added, which the log does not hold'],
] as [Partial<Divergence>, string][])('%j was seen "%s"', (overrides, expected) => {
  expect(formatReport({ ...reportWith('a', overrides), trials: 100 })).toContain(`seen | ${expected}\n`);
});
