// A difference is gated if one input field holds the reconciler back, and does nothing else.
import { childPath, objectId, refId } from '#kube';
import { isOwnCreation, type QueueKey } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { fromScratch } from '../final-state/from-scratch.js';
import { variationOf } from '../final-state/variation.js';
import { seesInside, type Trial } from '../oracle.js';
import { compareStates, type Difference } from '../state/compare-states.js';
import { isLabelOrAnnotation, isStatus } from './conventions.js';
import { certainly, isLeftOver, isMissing, perhaps } from './excuse.js';
import type { Blamed, Comparing, Excuse, Explanation } from './excuse.js';
import { opened, switchesOf, type Switch } from './switches.js';

const MOST_SWITCHES = 30;
const MOST_SLOW_SWITCHES = 3;

export const gated: Excuse = async (difference, comparing) => {
  const { kind, baseline, actual } = comparing;
  if (kind !== 'history-dependent') return undefined;
  const { key } = difference;
  const gates = baseline.onceFor('gates', key, () => switchesOf(key, actual).map((one) => new Gate(one, comparing)));
  let found: Explanation | undefined;
  for (const gate of gates.slice(0, seesInside(baseline) ? MOST_SWITCHES : MOST_SLOW_SWITCHES)) {
    const explanation = await gate.explains(difference);
    if (explanation?.isCertain) return explanation;
    found ??= explanation;
  }
  return found;
};

/** The history, run again with one switch open throughout. */
class Gate {
  private trial: Promise<Trial> | undefined;

  constructor(
    private readonly given: Switch,
    private readonly comparing: Comparing,
  ) {}

  async explains(difference: Blamed): Promise<Explanation | undefined> {
    const { baseline, scratch } = this.comparing;
    this.trial ??= baseline.withSchedule(opened(baseline.seen.schedule, this.given));
    const open = await finalStateOf(await this.trial);
    if (!open.unsettled) return undefined;
    const explanation = open.differencesFrom(scratch).overlaps(difference)
      ? await this.stopsAllWork(difference, open)
      : this.holdsBackWrite(difference, open);
    return explanation && (await this.shapesNothing(difference.key, open)) ? explanation : undefined;
  }

  /** With it open, the reconciler puts the value right. It is not enough that the value never went wrong. */
  private holdsBackWrite(difference: Blamed, open: FinalState): Explanation | undefined {
    const write = open.lastWrite(difference);
    const spoiling = this.comparing.actual.lastWrite(difference);
    const isSpoiledLater = spoiling?.by && (spoiling.event?.sequence ?? 0) > (write?.event?.sequence ?? 0);
    if (!write?.by || isSpoiledLater) return undefined;
    const isMended = isMissing(difference) ? open.writesTo(write.id)[0] !== write : write.before !== undefined;
    const isFirstValue =
      difference.path !== '' &&
      open.writesOf(difference).filter(({ before }) => before).length === 1 &&
      difference.stableId === difference.key.id;
    return isMended && !isFirstValue ? certainly(`${this.name} holds it back`) : undefined;
  }

  /**
   * With it open the leftover is wanted, and with it closed nothing is made from scratch. A feature that is switched off
   * and leaks its child is like that too, but for the signs here.
   */
  private async stopsAllWork(difference: Blamed, open: FinalState): Promise<Explanation | undefined> {
    const { scratch, actual } = this.comparing;
    const { key, stableId } = difference;
    const { object, keys, closed } = this.given;
    if (!isLeftOver(difference) && stableId !== key.id) return undefined;
    const isTotal = !scratch.seen.writes.some((write) => isOwnCreation(write) && write.by?.key === key);
    if (!isTotal && (this.given.open !== undefined || stableId === key.id)) return undefined;
    const openScratch = await open.trial.once(fromScratch);
    const makesChildren = openScratch.seen.writes.some((write) => isOwnCreation(write) && write.by?.key === key);
    if (!makesChildren || open.differencesFrom(openScratch).overlaps(difference)) return undefined;

    // Somebody had to set it for the reconciler to stand back, which a feature that is off by default does not need.
    if (this.given.open === undefined) {
      const isBehind = open.differencesFrom(actual).overlaps(difference);
      if (isTotal && isBehind && !this.given.hadOtherValue) return certainly(`${this.name} holds it back`);
      return isTotal || isBehind ? perhaps(`it stands back while ${this.name} is set`) : undefined;
    }
    if (objectId(object) !== key.id && keys[0] === 'status') return perhaps(`it waits for ${this.name}`);
    const saysSo = compareStates(openScratch.state, scratch.state).some(
      (field) => field.stableId === key.id && isStatus(field.path) && field.after !== undefined,
    );
    return saysSo && typeof closed !== 'boolean'
      ? perhaps(`it turns ${this.name} down, and its status says so`)
      : undefined;
  }

  /** A field that also changes what is built from scratch selects a branch of the code, and the bug may be in that branch. */
  private async shapesNothing(key: QueueKey, open: FinalState): Promise<boolean> {
    const { scratch } = this.comparing;
    const inputs = [key.id, objectId(this.given.object)];
    // Other keys that the field holds back too may say so in their status.
    const isBuilt = ({ ref, path }: Difference): boolean =>
      !inputs.includes(refId(ref)) && !isLabelOrAnnotation(path) && (!isStatus(path) || scratch.isChild(refId(ref)));
    const effects = compareStates(scratch.state, (await open.trial.once(fromScratch)).state).filter(
      (field) => isBuilt(field) && !isLeftOver(field),
    );
    if (effects.length === 0 || !scratch.trial.memo) return effects.length === 0;
    return (await variationOf(scratch).varying(effects, 'before')).length === effects.length;
  }

  private get name(): string {
    return `the ${this.given.object.kind}'s ${this.given.keys.reduce(childPath, '')}`;
  }
}
