import { crashOf } from '#oracles';
import type { Choice, Driver, Invocation } from '#trial';
import { divergenceOf } from '../divergence.js';
import type { Case, Subject } from '../lab/setting.js';
import { evaluate, withSourcePlaces } from '../modules/evaluate.js';
import { subjectOf, subjectWith } from '../subject.js';
import { Slot, type TaskMessage } from './heartbeat.js';
import { JobRunner } from './job-runner.js';
import { noteEntry, noteReturn } from './journal.js';
import type { Outcome, ReplayJob } from './tasks.js';

class FatalCallReached extends Error {
  constructor(readonly invocation: Invocation) {
    super('Reached the call that never returns');
  }
}

let current: { job: ReplayJob; runner: JobRunner } | undefined;
/** A driver outlives a job, since what it has learned of a program's start holds for any part of the log. */
const subjects = new Map<string, Subject>();

async function open(bytes: Uint8Array): Promise<NonNullable<typeof current>> {
  const job = JSON.parse(Buffer.from(bytes).toString()) as ReplayJob;
  const loaded: Subject[] = [];
  for (const module of job.modules) {
    const { name, version, code, digest, path } = module;
    const label = JSON.stringify([name, version, digest, path]);
    const versions = await evaluate(code, digest);
    const reconciler = versions.find((one) => one.name === name && one.version === version)!;
    const subject = subjects.get(label) ?? (await subjectOf(reconciler, module, job.allowNetwork));
    subjects.set(label, { ...subject, memo: subjectWith(subject.driver).memo });
    loaded.push(subjects.get(label)!);
  }
  return { job, runner: new JobRunner(job, loaded) };
}

/** Runs a task, showing each call of the user's code in the heartbeat. */
export async function runMonitored({
  jobId,
  job: bytes,
  name,
  args,
  heartbeat,
  fatal,
  isJournaled,
  bridge,
}: TaskMessage): Promise<Outcome<unknown>> {
  if (current?.job.id !== jobId || fatal) current = await open(bytes);
  const { job, runner } = current;
  const { session } = runner;
  let running: { driver: Driver; given: Case; choices: readonly Choice[] } | undefined;
  const throwIfCancelled = (): void => {
    if (heartbeat[Slot.cancelled]) throw new Error('The task was cancelled.');
  };
  session.beginRun = (fingerprint, driver, given, choices) => {
    throwIfCancelled();
    running = { driver, given, choices };
    heartbeat[Slot.run] = fingerprint;
    heartbeat[Slot.call] = 0;
  };
  session.monitor = {
    enter(invocation) {
      heartbeat[Slot.beats]!++;
      heartbeat[Slot.call]!++;
      if (heartbeat[Slot.call] === fatal?.call && heartbeat[Slot.run] === fatal?.run)
        throw new FatalCallReached(invocation);
      if (isJournaled) noteEntry(heartbeat[Slot.run]!, heartbeat[Slot.call]!);
      heartbeat[Slot.inCall] = 1;
    },
    leave() {
      heartbeat[Slot.inCall] = 0;
      if (isJournaled) noteReturn();
    },
    throwIfCancelled,
  };
  if (bridge) {
    const { Mirror, syncStore } = await import('#confirm');
    const store = syncStore(bridge);
    session.realCluster = (from, environment) => new Mirror(store, from, environment);
  }
  try {
    const outcome = await runner.run(name, args);
    return { ...outcome, value: withPlaces(outcome.value, job) };
  } catch (error) {
    current = undefined;
    if (!(error instanceof FatalCallReached) || !fatal || !running) throw error;
    const { driver, given, choices } = running;
    return {
      ...runner.learned(),
      fatal: divergenceOf([crashOf(error.invocation, fatal)], driver, given, choices).divergence,
    };
  } finally {
    bridge?.port.close();
  }
}

/** Turns places in a bundle into the author's own files and lines, wherever a result mentions one. */
function withPlaces(value: unknown, { modules }: ReplayJob): unknown {
  let text = JSON.stringify(value);
  if (!text?.includes('relist-module:')) return value;
  const inSummaries = (key: string, field: unknown): unknown =>
    key === 'summary'
      ? modules.reduce((summary, { code, digest }) => withSourcePlaces(summary, code, digest), String(field))
      : field;
  text = JSON.stringify(value, inSummaries);
  return JSON.parse(text);
}
