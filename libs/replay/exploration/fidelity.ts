import { Cluster } from '#cluster';
import { groupKind, refId } from '#kube';
import { compareStates, finalStateOf, isHashedSecret, State, variationOf, writtenState } from '#oracles';
import { applyEvent, uniqueBy } from '#trial';
import type { Lab } from '../lab/lab.js';
import type { Fidelity } from '../report.js';
import type { Scenario } from '../scenario.js';

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

/** How far the baseline's objects are those that the recorded controller left. */
export async function fidelityOf(lab: Lab, scenario: Scenario): Promise<Fidelity | undefined> {
  if (scenario.recordedWrites.length === 0) return undefined;
  const baseline = await lab.baseline();
  const replayed = writtenState(baseline);
  const written = new Set(scenario.recordedWrites);
  const recorded = new Cluster({ nowMs: () => baseline.seen.end.atMs, seed: 0 });
  for (const crd of baseline.seen.final.list(CRD)) recorded.put(crd);
  const events = scenario.recorded.filter(({ ref }) => written.has(refId(ref)) || replayed.refs.has(refId(ref)));
  for (const event of events) applyEvent(recorded, event);
  const refs = new Map(events.filter(({ ref }) => written.has(refId(ref))).map(({ ref }) => [refId(ref), ref]));
  const state = new State(recorded, refs, baseline);

  // A log that holds nothing of a kind cannot say what the recorded controller made of it.
  const loggedKinds = new Set(
    [...written, ...scenario.recorded.map(({ ref }) => refId(ref))].map((id) => id.split('/')[0]),
  );
  const knowable = compareStates(state, replayed).filter(
    (field) => !isHashedSecret(field, recorded) && loggedKinds.has(groupKind(field.ref)),
  );
  const random = new Set(await variationOf(await finalStateOf(baseline)).varying(knowable, 'after'));
  const differences = uniqueBy(
    knowable.filter((field) => !random.has(field)),
    ({ stableId }) => stableId,
  );

  const differing = new Set(differences.map(({ stableId }) => stableId));
  const alike = [...refs.values()].filter((ref) => !differing.has(state.stableId(ref))).length;
  const lingering = differences.filter(({ ref }) => written.has(refId(ref)) && !refs.has(refId(ref))).length;
  const goneFromBoth = written.size - refs.size - lingering;
  const missing = differences.filter(({ path, after }) => path === '' && after === undefined).map(({ ref }) => ref);
  return {
    matched: alike + goneFromBoth,
    differing: differences.map(({ ref }) => ref),
    missing: missing.length > 0 ? missing : undefined,
  };
}
