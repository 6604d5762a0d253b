// What is to be said when a process ends, and when a baseline does.
import { formatRef } from '#kube';
import { causeIn, linesOf, startFailure } from '#programs';
import type { World } from '#trial';
import type { Exit } from '#wasm';
import type { Operator } from './operator.js';
import { crashFrom } from './outcomes.js';
import type { OperatorProcess } from './process.js';

/** A reconcile that has lasted this long at the end is waiting for something that will not come. */
const STUCK_MS = 1_800_000;

/** Records an exit as a crash. False if an injected fault explains it, since a program may end to be started again. */
export function recordExit(exit: Exit, operator: Operator, world: World, process: OperatorProcess): boolean {
  const { output } = operator.guest;
  const { panic } = crashFrom(exit, operator.info.ownCode);
  const { recorder, traffic, feed } = process;
  world.trace?.push(`the operator ${panic.what}`);
  if (exit.reason === 'exited' && traffic.injectedFaults > 0) return false;
  if (world.starts === 1 && feed.watchedKinds.size === 0 && traffic.injectedFaults === 0) {
    const { name, version } = operator.module;
    const advice = 'Check `args`, `env`, `files`, `manifests` and `outside`.';
    throw startFailure(`${name}@${version} ${panic.what} before it watched anything. ${advice}`, output, traffic);
  }
  if (recorder.blame(exit)) return true;
  const cause = exit.reason === 'exited' ? causeIn(linesOf(output))?.trim() : undefined;
  world.crashed(panic.cause, `The operator ${panic.what}.${cause ? ` Its output says: ${cause}` : ''}`, panic);
  return true;
}

export function noteBaseline({ guest, info }: Operator, world: World, { recorder, traffic }: OperatorProcess): void {
  const { notes } = world.setup.session;
  world.seen.output = guest.output;
  traffic.warnOfUnserved();
  for (const { hook, reason, without } of info.missingHooks)
    notes.notChecked.set(`hook ${hook}`, `It does not match this version (${reason}). Without it, ${without}.`);
  const { readClock, drewRandom } = guest.startupInputs;
  if (readClock || drewRandom)
    notes.notChecked.set(
      'start-up values',
      `It ${readClock ? 'reads the clock' : 'draws random numbers'} before its first request, and gets the same at every start.`,
    );
  const stuck = recorder.unfinished.find(({ startedMs }) => world.nowMs - startedMs > STUCK_MS);
  if (stuck && !guest.exit)
    notes.doubt(
      'unfinished',
      `${stuck.key ? `The reconcile of ${formatRef(stuck.key.ref)}` : 'An event handler'} was still waiting long after ` +
        'the last event, so what comes after it was not judged. Its output, which --json and --out keep, may say what for.',
    );
}
