import { crashOf } from '#oracles';
import type { Call, Choice } from '#runtime';
import type { Reconciler } from '#sdk';
import { divergenceOf } from '../divergence.js';
import { evaluate, withSourcePlaces } from '../modules/evaluate.js';
import type { Case } from '../trial/judge.js';
import { Slot } from './heartbeat.js';
import { JobRunner } from './job-runner.js';
import type { Outcome, ReplayJob } from './tasks.js';
import type { TaskMessage } from './worker.js';

class FatalCallReached extends Error {
  constructor(readonly call: Call) {
    super('Reached the call that never returns');
  }
}

let current: { job: ReplayJob; runner: JobRunner; reconcilers: Reconciler[] } | undefined;

async function open(bytes: Uint8Array): Promise<NonNullable<typeof current>> {
  const job = JSON.parse(Buffer.from(bytes).toString()) as ReplayJob;
  const reconcilers: Reconciler[] = [];
  for (const { name, version, code, digest } of job.modules) {
    reconcilers.push(
      (await evaluate(code, digest)).find((reconciler) => reconciler.name === name && reconciler.version === version)!,
    );
  }
  return { job, reconcilers, runner: new JobRunner(job, reconcilers) };
}

/** Runs a task, showing each call of the module in the heartbeat. */
export async function runMonitored({
  jobId,
  job: bytes,
  name,
  args,
  heartbeat,
  fatal,
}: TaskMessage): Promise<Outcome<unknown>> {
  if (current?.job.id !== jobId || fatal) current = await open(bytes);
  const { job, runner, reconcilers } = current;
  let running: { subject: Case; choices: readonly Choice[] } | undefined;
  runner.session.beginRun = (fingerprint, subject, choices) => {
    running = { subject, choices };
    heartbeat[Slot.run] = fingerprint;
    heartbeat[Slot.call] = 0;
  };
  runner.session.monitor = {
    enter(call) {
      heartbeat[Slot.beats]!++;
      if (++heartbeat[Slot.call]! === fatal?.call && heartbeat[Slot.run] === fatal.run)
        throw new FatalCallReached(call);
      heartbeat[Slot.inCall] = 1;
    },
    leave: () => void (heartbeat[Slot.inCall] = 0),
  };
  try {
    const value = await (runner[name] as (...values: unknown[]) => Promise<unknown>)(...args);
    for (const result of [value].flat() as ({ summary?: string } | undefined)[]) {
      if (result?.summary) result.summary = withSourcePlaces(result.summary, job.modules[0]!.code);
    }
    return { ...runner.learned(), value };
  } catch (error) {
    current = undefined;
    if (!(error instanceof FatalCallReached)) throw error;
    const finding = crashOf(error.call, fatal!.cause, fatal!.what);
    return { ...runner.learned(), fatal: divergenceOf([finding], reconcilers[0]!, running!.subject, running!.choices) };
  }
}
