import type { Item } from '#runtime';
import { sameItem, type Blamed } from './intended/suspect.js';
import { FieldSet } from './noise.js';
import { Probe } from './probe.js';
import type { Run } from './run.js';

/** The fields that every further reconcile of a finished run changes again, as it does a count of runs. */
export class RestlessFields {
  private readonly byKey = new Map<Item, FieldSet>();

  constructor(private readonly run: Run) {}

  async has(difference: Blamed): Promise<boolean> {
    const item = sameItem(this.run, difference.writer);
    if (!item || difference.before === undefined || difference.after === undefined) return false;
    if (!this.byKey.has(item)) {
      const probe = await Probe.run(this.run.world, item);
      const lasting = await probe.lasting();
      this.byKey.set(item, new FieldSet(probe.differences.filter((field) => !lasting.includes(field))));
    }
    return this.byKey.get(item)!.covers(difference);
  }
}
