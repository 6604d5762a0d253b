import { withOtherParts, type Explained } from '../divergence.js';
import type { Divergence } from '../report.js';
import type { Executor, Hit, ReplayJob } from '../workers/tasks.js';

/** How many other trials are looked at for further parts of one divergence. */
const MOST_OTHER_TRIALS = 3;

/** Turns hits into divergences: at once, so that they can be shown as they come, and in full at the end. */
export class Findings {
  private readonly explained = new Map<string, Promise<Explained | undefined>>();
  private readonly byId = new Map<string, Divergence>();

  constructor(
    private readonly job: ReplayJob,
    private readonly executor: Executor,
  ) {}

  /** Those that have not been shrunk yet have `minimal: false`. */
  get soFar(): Divergence[] {
    return [...this.byId.values()];
  }

  /** Explains the hits that are news: an id not seen before, or an error where there was a warning. */
  async note(hits: readonly Hit[]): Promise<void> {
    for (const hit of hits) {
      const known = this.byId.get(hit.id);
      if (hit.part !== undefined || (known && (known.severity === 'error' || hit.severity === 'warning'))) continue;
      const explained = await this.explain(hit);
      if (explained) this.byId.set(hit.id, asReported(explained.divergence, hit));
    }
  }

  /** Shrunk, and with the parts that other trials show. Nothing if it does not show again. */
  async finish(hit: Hit, all: readonly Hit[]): Promise<Divergence | undefined> {
    const first = await this.explain(hit);
    if (!first) return undefined;
    const { value: smallest } = await this.executor.run(this.job, 'shrink', first);
    let explained = first;
    let looks = 0;
    for (const other of all) {
      const { id, severity, part } = other;
      if (id !== hit.id || severity !== hit.severity || part === undefined || explained.marks.flat().includes(part))
        continue;
      if (++looks > MOST_OTHER_TRIALS) break;
      const more = await this.explain(other);
      if (more) explained = withOtherParts(explained, more);
    }
    const divergence = asReported({ ...explained.divergence, ...smallest }, hit);
    this.byId.set(hit.id, divergence);
    return divergence;
  }

  private explain(hit: Hit): Promise<Explained | undefined> {
    const name = JSON.stringify([hit.id, hit.site]);
    const explaining =
      this.explained.get(name) ?? this.executor.run(this.job, 'explain', hit).then(({ value }) => value);
    this.explained.set(name, explaining);
    return explaining;
  }
}

/** What a later edit hides is only a warning: that edit may have taken back a value that the reconciler rightly refused. */
function asReported(divergence: Divergence, { trials, site }: Hit): Divergence {
  const counted = { ...divergence, trialsAffected: trials, whatIf: site.ending !== undefined };
  if (!site.isPassing) return counted;
  return { ...counted, severity: 'warning', summary: `${divergence.summary} A later edit in the log hides it.` };
}
