import type { Finding } from '#oracles';
import type { Choice, Perturbation } from '#trial';
import { idOfFinding, marksOf } from '../divergence.js';
import type { Hit, Site } from '../workers/tasks.js';

const PLAINEST_FIRST: Perturbation[] = ['restart', 'api-error', 'stale-cache', 'timing', 'list-order', 'relist'];
/** Separate faults of these kinds may each need a trial of their own. */
const SEPARABLE = new Set(['fault-dependent', 'order-dependent', 'crash']);

const NEEDING_FAULTS = new Set(['fault-dependent', 'destructive', 'lost-update', 'failing']);

/** One for each id that a trial shows, and one more for each part. */
export function hitsOf(
  reconcilerName: string,
  findings: readonly Finding[],
  site: Site,
  choices: readonly Choice[],
): Hit[] {
  const hits = findings.flatMap((finding) => {
    const { kind, severity } = finding;
    const hit = {
      id: idOfFinding(reconcilerName, finding),
      severity,
      site,
      obscurity: obscurityOf(finding, choices),
      trials: 1,
    };
    return SEPARABLE.has(kind) ? [hit, { ...hit, part: marksOf(finding)[0] }] : hit;
  });
  return mergeHits(hits).map((hit) => ({ ...hit, trials: 1 }));
}

/** Many faults lead to the same wrong state, and a single restart tells the story best. */
function obscurityOf({ kind }: Finding, choices: readonly Choice[]): number {
  if (choices.length === 0) return -1;
  if (!NEEDING_FAULTS.has(kind)) return 0;
  if (choices.some(({ perturbation }) => perturbation === 'cache-rewind')) return PLAINEST_FIRST.length + 1;
  return choices.length === 1 ? PLAINEST_FIRST.indexOf(choices[0]!.perturbation) : PLAINEST_FIRST.length;
}

/** One hit for each id and part, from hits in trial order. An error takes the place of an earlier warning. */
export function mergeHits(hits: readonly Hit[]): Hit[] {
  const merged = new Map<string, Hit>();
  for (const hit of hits) {
    const name = `${hit.id} ${hit.part}`;
    const known = merged.get(name);
    const shown = !known || isBetter(hit, known) ? hit : known;
    merged.set(name, { ...shown, trials: hit.trials + (known?.trials ?? 0) });
  }
  return [...merged.values()];
}

function isBetter(hit: Hit, other: Hit): boolean {
  return hit.severity === other.severity ? hit.obscurity < other.obscurity : hit.severity === 'error';
}
