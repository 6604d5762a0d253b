import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import { groupKind } from '#kube';
import { scheduleOf } from '#replay';
import type { Choice } from '#runtime';
import type { RunContext } from './context.js';
import type { QueueMetrics } from './metrics.js';
import type { Ending } from './running-program.js';
import { Session, type Exit } from './session.js';
import { simulatedWorld, startingState } from './simulated-world.js';
import type { Traffic } from './traffic.js';
import type { World } from './world.js';

/** Past this many events for the program, they land in groups. */
const MAX_RESTS = 300;
const EVENTS_BETWEEN_YIELDS = 200;

/** What a trial runs. */
export interface Case {
  events: HistoryEvent[];
  choices: Choice[];
}

/** The cluster at one rest. */
export interface Checkpoint {
  /** How many steps had landed. */
  landed: number;
  state: Cluster;
  queue?: QueueMetrics;
}

export interface Trial {
  steps: HistoryEvent[];
  start: Cluster;
  checkpoints: Checkpoint[];
  final: Checkpoint;
  ending: Ending;
  traffic: Traffic;
  crashes: Exit[];
  skipped: Map<HistoryEvent, string>;
  output: string;
}

export interface TrialOptions {
  /** Waits longer at the last rest. */
  patient?: boolean;
}

export function stepsOf(events: HistoryEvent[]): { initial: HistoryEvent[]; steps: HistoryEvent[] } {
  const { initial, steps } = scheduleOf(events);
  return { initial, steps: steps.map(({ event }) => event) };
}

export function runTrial(context: RunContext, { events, choices }: Case, options: TrialOptions = {}): Promise<Trial> {
  const { initial, steps } = stepsOf(events);
  return runFrom(context, startingState(context, initial, steps), steps, choices, options);
}

/** Starts the program afresh on a fork of `state`, and lands `steps`. */
export async function runFrom(
  context: RunContext,
  state: Cluster,
  steps: HistoryEvent[],
  choices: Choice[],
  options: TrialOptions = {},
): Promise<Trial> {
  const world = await simulatedWorld(context, state);
  try {
    return await runOn(context, world, steps, choices, options);
  } finally {
    await world.close();
  }
}

export async function runOn(
  context: RunContext,
  world: World,
  steps: HistoryEvent[],
  choices: Choice[],
  options: TrialOptions = {},
): Promise<Trial> {
  const start = await world.snapshot();
  const session = new Session(context, world, choices);
  const checkpoints: Checkpoint[] = [];
  const skipped = new Map<HistoryEvent, string>();
  let ending = 'rest' as Ending;
  let unseen = 0;

  async function rest(patient = false): Promise<void> {
    ending = await session.rest(patient);
    unseen = 0;
    const { landed } = session.traffic;
    if (checkpoints.at(-1)?.landed === landed) checkpoints.pop();
    checkpoints.push({ landed, state: await world.snapshot(), queue: session.queue });
  }

  try {
    await rest();
    const { touched } = session.traffic;
    const groupSize = Math.ceil(steps.filter(({ ref }) => touched.has(groupKind(ref))).length / MAX_RESTS);
    if (groupSize > 1)
      context.warnings.add(
        `The log has so many events for this program that they landed ${groupSize} at a time, which can hide a short-lived miss. ` +
          'Narrow it with --from, --to or --namespace.',
      );
    for (const [index, event] of steps.entries()) {
      if (index % EVENTS_BETWEEN_YIELDS === 0) await yieldToEvents(undefined, { signal: context.signal });
      if (unseen > 0 && (await world.isBlocked(event))) await rest();
      if (ending !== 'rest') break;
      const landing = await session.land(event);
      if (landing.skipped) skipped.set(event, landing.skipped);
      if (!landing.changedKinds.some((kind) => touched.has(kind)) && session.isRunning) continue;
      if (++unseen >= groupSize && !session.chosenNow('timing')) await rest();
    }
    if (ending === 'rest' && unseen > 0) await rest();
    session.stopFaults();
    if (ending === 'rest' && options.patient) await rest(true);
  } finally {
    await session.stop();
  }
  const { traffic, crashes, output } = session;
  return { steps, start, checkpoints, final: checkpoints.at(-1)!, ending, traffic, crashes, skipped, output };
}

/** The events up to the moment when `landed` steps had landed. */
export function eventsUpTo(events: HistoryEvent[], landed: number): HistoryEvent[] {
  const { initial, steps } = stepsOf(events);
  return [...initial, ...steps.slice(0, landed)];
}
