import { formatRef, refId, type ObjectRef } from '#kube';
import { runFilter, type Controller, type World } from '#runtime';
import type { Difference } from './compare-states.js';
import { enumerate, type Finding } from './finding.js';
import { regardlessOfClockAndOrder } from './miss-trigger.js';
import { FieldSet } from './noise.js';
import { Probe } from './probe.js';

/**
 * Reconciles every key once on the state as recorded. What that changes, production itself has wrong.
 * `otherwise` is the same state with other values for what the log does not fix, such as resourceVersions.
 */
export async function recordedDrift(
  world: World,
  otherwise: () => World,
  controllers: Controller[],
  isUnknowable: (difference: Difference) => boolean,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const drifted = new Map<string, ObjectRef>();
  let other: World | undefined;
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
      if (knowable.length === 0) continue;
      const again = await Probe.run((other ??= otherwise()), item);
      const [made, unsure] = [new FieldSet(again.differences), probe.notIn(again, knowable)];
      // A field that is missing is wrong, whatever value it would get.
      const certain = knowable.filter(
        (difference) => made.overlaps(difference) && (difference.after === undefined || !unsure.includes(difference)),
      );
      const changes = probe.changes(await regardlessOfClockAndOrder(world, item, certain));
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
