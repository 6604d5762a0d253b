import { sameKind, type HistoryEvent, type HistorySource } from '#events';
import { groupKind } from '#kube';
import { InputError } from '#limits';
import { enumerate } from '#oracles';
import { buildScenario, type Scenario } from '#replay';
import { rivalsOf } from './actors.js';
import type { RunContext } from './context.js';
import { definitionEvents } from './custom-kinds.js';
import { CRD } from './manifests.js';
import type { ProgramOptions } from './options.js';
import { changedObject } from './traffic.js';
import { runTrial, type Trial } from './trial.js';

const MAX_PASSES = 12;

export interface Survey {
  scenario: Scenario;
  definitions: HistoryEvent[];
  /** The definitions, and then the scenario's events. */
  events: HistoryEvent[];
  calm: Trial;
}

/**
 * Runs the calm trial. A program declares nothing, so each pass learns which kinds, namespaces and recorded actors
 * concern it, and the trial is run again until a pass learns nothing new. The first is on an empty cluster.
 */
export async function survey(context: RunContext, source: HistorySource, options: ProgramOptions): Promise<Survey> {
  const { from, to } = options;
  if (from && to && Date.parse(from) > Date.parse(to)) throw new InputError('`from` is later than `to`.');
  const logged = await source.kinds();
  const definitions = await definitionEvents(source, context.program.installed);
  const kinds = new Set(['Namespace', ...context.invariants.map((rule) => groupKind(rule.for))]);
  const namespaces = options.namespace?.length ? new Set(options.namespace) : undefined;
  const actors = [...(options.actor ?? [])];

  for (let pass = 1; ; pass++) {
    const history = await source.events([...kinds]);
    const scenario = buildScenario(history, { actors, from, to, namespace: namespaces && [...namespaces] });
    const events = [...definitions, ...scenario.events];
    context.identities = scenario.identities;
    const widen = (touched: Iterable<string>): boolean => {
      const fresh = [...touched].filter(
        (kind) => kind !== CRD && !kinds.has(kind) && logged.some((other) => sameKind(other, kind)),
      );
      for (const kind of fresh) kinds.add(kind);
      return fresh.length > 0 && pass < MAX_PASSES;
    };

    let calm: Trial;
    try {
      calm = await runTrial(context, { events, choices: [] });
    } catch (error) {
      // It may have ended for want of an object, such as its configuration, of a kind that is not loaded yet.
      if (!(error instanceof InputError) || !widen(context.kindsAskedFor)) throw error;
      continue;
    }
    const written = calm.traffic.writes.flatMap(({ change }) => changedObject(change).metadata.namespace ?? []);
    const newNamespaces = written.filter((name) => namespaces?.has(name) === false);
    for (const name of newNamespaces) namespaces!.add(name);
    if (widen(calm.traffic.touched) || (newNamespaces.length > 0 && pass < MAX_PASSES)) continue;

    if ((from ?? to) && history.length > 0 && !history.some(({ time }) => time))
      throw new InputError('`from` and `to` need a log with times, such as an audit log. This one has none.');
    const rivals = scenario.skipped['own-write'] ? [] : rivalsOf(calm.traffic, scenario.events);
    if (rivals.length === 1 && pass < MAX_PASSES && !actors.includes(rivals[0]!)) {
      actors.push(rivals[0]!);
      context.warnings.add(
        `${rivals[0]} wrote what the program writes, so it was taken for the recorded controller and its writes were dropped. ` +
          'Name the recorded controller with --actor, or with `actor` in the module.',
      );
      continue;
    }
    if (rivals.length > 0)
      context.doubts.add(
        `${enumerate(rivals, 10)} wrote what the program writes, and replaying that can hide a bug. ` +
          `Say which of them it replaces, such as with --actor ${rivals[0]}`,
      );
    return { scenario, definitions, events, calm };
  }
}
