import { collateral } from './collateral.js';
import { controlPlaneFight } from './control-plane-fight.js';
import { claimedEarly } from './claimed-early.js';
import { crash } from './crash.js';
import { crowdedOut } from './crowded-out.js';
import { destructive } from './destructive.js';
import { everyRun } from './every-run.js';
import { failing } from './failing.js';
import { foregroundDeletion } from './foreground-deletion.js';
import { historyDependent } from './history-dependent.js';
import { hotLoop } from './hot-loop.js';
import { invariant } from './invariant.js';
import { liftedHold } from './lifted-hold.js';
import { lostStatus } from './lost-status.js';
import { lostUpdate } from './lost-update.js';
import { collision, missedReconcile } from './missed-reconcile.js';
import { namesake } from './namesake.js';
import { noRequeue } from './no-requeue.js';
import { notRestarted } from './not-restarted.js';
import type { Oracle } from './oracle.js';
import { overwritten } from './overwritten.js';
import { faultDependent, orderDependent } from './perturbation-dependent.js';
import { premature } from './premature.js';
import { recreated } from './recreated.js';
import { redrawn } from './redrawn.js';
import { rejectedWrite } from './rejected-write.js';
import { releasedEarly } from './released-early.js';
import { endlessWork, repeatedWork } from './repeated-work.js';
import { rolledByRestart } from './rolled-by-restart.js';
import { skippedRestart } from './skipped-restart.js';
import { slowDuel } from './slow-duel.js';
import { slowLoop } from './slow-loop.js';
import { staleStatus } from './stale-status.js';
import { stuckDeletion } from './stuck-deletion.js';
import { transient } from './transient.js';
import { unobserved } from './unobserved.js';
import { unrevertedDrift } from './unreverted-drift.js';

/** Every trial is put before these. */
export const ORACLES: readonly Oracle[] = [
  crash,
  rejectedWrite,
  lostStatus,
  hotLoop,
  slowLoop,
  slowDuel,
  everyRun,
  controlPlaneFight,
  endlessWork,
  recreated,
  missedReconcile,
  noRequeue,
  collision,
  namesake,
  stuckDeletion,
  foregroundDeletion,
  failing,
  invariant,
  historyDependent,
  unobserved,
  notRestarted,
  orderDependent,
  faultDependent,
  repeatedWork,
  skippedRestart,
  transient,
  premature,
  staleStatus,
  claimedEarly,
  destructive,
  crowdedOut,
  collateral,
  releasedEarly,
  redrawn,
  rolledByRestart,
  lostUpdate,
  overwritten,
  liftedHold,
  unrevertedDrift,
];

export { crashOf } from './crash.js';
export { comparable, finalStateOf, writtenState } from './final-state/final-state.js';
export { fromScratch } from './final-state/from-scratch.js';
export { remade } from './final-state/inherited.js';
export { dependenciesOf } from './final-state/narrowed.js';
export { isStatus } from './intended/conventions.js';
export { withoutDeclared } from './intended/declared.js';
export { variationOf, withoutNoise } from './final-state/variation.js';
export * from './finding.js';
export { checkRules, UnjudgedError } from './invariant.js';
export { repair } from './missed-reconcile.js';
export * from './oracle.js';
export { presumedReads } from './presumed-reads.js';
export { isHashedSecret, recordedDrift } from './recorded-drift.js';
export * from './state/compare-states.js';
export * from './state/noise.js';
export { fieldsWritten } from './writes.js';
