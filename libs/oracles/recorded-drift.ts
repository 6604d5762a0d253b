import { formatRef, refId, type ObjectRef } from '#kube';
import { runFilter, type Controller, type World } from '#runtime';
import type { Difference } from './compare-states.js';
import { enumerate, type Finding } from './finding.js';
import { regardlessOfClockAndOrder } from './miss-trigger.js';
import { Probe } from './probe.js';

/** Reconciles every key once on the state as recorded. What that changes, production itself has wrong. */
export async function recordedDrift(
  world: World,
  controllers: Controller[],
  isUnknowable: (difference: Difference) => boolean,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const drifted = new Map<string, ObjectRef>();
  for (const controller of controllers) {
    const source = controller.reconciler.for;
    for (const object of world.cluster.list(source)) {
      if (source.filter && !runFilter(world, controller, source, undefined, object).value) continue;
      const item = controller.item(object.metadata);
      const probe = await Probe.run(world, item);
      const lasting = await probe.lasting();
      const knowable = lasting.filter((difference) => !isUnknowable(difference));
      if (knowable.length < lasting.length)
        world.observations.doubts.set(
          'secrets',
          'Secret values are hashed, so their drift cannot be seen. Use --keep-secrets.',
        );
      const changes = knowable.length > 0 ? probe.changes(await regardlessOfClockAndOrder(world, item, knowable)) : [];
      if (changes.length === 0) continue;
      for (const change of changes) drifted.set(refId(change.object), change.object);
      findings.push({
        kind: 'recorded-drift',
        cause: 'stale-in-production',
        severity: 'error',
        subject: item.ref,
        changes,
        fromMs: world.nowMs,
        summarize: (subjects) =>
          `The recorded cluster is stale: reconciling ${subjects} would change ${enumerate([...drifted.values()].map(formatRef))}.`,
      });
    }
  }
  return findings;
}
