import type { VNode } from 'preact';
import { PERTURBATIONS, type Perturbation, PERTURBATION_TEXTS } from '../core/shared.js';
import type { RunOptions } from '../core/views.js';
import { Check, Field, textOf } from '../ui/form.js';

/** The reverse of `OptionFields`. What is left empty is left to the server's defaults. */
export async function optionsOf(form: FormData): Promise<RunOptions> {
  const number = (name: string): number | undefined => (textOf(form, name) ? Number(textOf(form, name)) : undefined);
  const list = (name: string): string[] | undefined =>
    textOf(form, name)
      ?.split(/\s*,\s*/)
      .filter(Boolean);
  const perturb = form.getAll('perturb') as Perturbation[];
  const rules = form.get('invariants') as string;
  return {
    trials: number('trials'),
    seed: number('seed'),
    perturb: perturb.length === PERTURBATIONS.length ? undefined : perturb,
    actor: list('actor'),
    namespace: list('namespace'),
    from: textOf(form, 'from'),
    to: textOf(form, 'to'),
    whatIf: form.has('whatIf') || undefined,
    drift: form.has('drift') || undefined,
    cluster: form.has('realCluster') ? 'real' : undefined,
    allowNetwork: form.has('allowNetwork') || undefined,
    invariants: rules.trim() ? (await import('yaml')).parse(rules) : undefined,
  };
}

export function OptionFields({ options = {} }: { options?: RunOptions }): VNode {
  const { trials, seed, perturb = PERTURBATIONS, actor, namespace, from, to, invariants } = options;
  return (
    <>
      <div class="pair">
        <Field label="Trials" hint="The first is calm. The others are perturbed.">
          <input type="number" name="trials" min={1} placeholder="100" defaultValue={trials?.toString()} />
        </Field>
        <Field label="Seed" hint="The same seed gives the same report.">
          <input type="number" name="seed" min={0} placeholder="random" defaultValue={seed?.toString()} />
        </Field>
      </div>
      <details open={Object.keys(options).some((name) => name !== 'trials' && name !== 'seed')}>
        <summary>More options</summary>
        <div class="fields">
          <fieldset>
            <legend>Perturbations</legend>
            {PERTURBATIONS.map((name) => (
              <Check
                name="perturb"
                value={name}
                label={`${PERTURBATION_TEXTS[name]} (${name})`}
                on={perturb.includes(name)}
              />
            ))}
          </fieldset>
          <fieldset>
            <legend>Further checks</legend>
            <Check
              name="whatIf"
              label="What-if"
              hint="Delete and recreate objects, as the log never did. This makes a snapshot worth replaying."
              on={options.whatIf}
            />
            <Check
              name="drift"
              label="Drift"
              hint="Ask whether one reconcile would change the state as recorded."
              on={options.drift}
            />
            <Check
              name="realCluster"
              label="Real API server"
              hint="Needs kube-apiserver and etcd on the machine that runs the replay."
              on={options.cluster === 'real'}
            />
            {/* It can only be granted over REST, but an edit must not drop it unseen. */}
            {options.allowNetwork && <Check name="allowNetwork" label="Let the program reach the network" on />}
          </fieldset>
          <div class="pair">
            <Field label="Namespaces" hint="Separated by commas">
              <input name="namespace" placeholder="all" defaultValue={namespace?.join(', ')} />
            </Field>
            <Field label="Actors" hint="The recorded controller, whose writes are dropped">
              <input name="actor" placeholder="as the module says" defaultValue={actor?.join(', ')} />
            </Field>
          </div>
          <div class="pair">
            <Field label="From">
              <input name="from" placeholder="2025-01-31T22:00:00Z" defaultValue={from} />
            </Field>
            <Field label="To">
              <input name="to" placeholder="the end of the log" defaultValue={to} />
            </Field>
          </div>
          <Field label="Invariants" hint="A YAML list of rules with name, for, a CEL expression and message">
            <textarea
              class="mono"
              name="invariants"
              rows={4}
              spellcheck={false}
              defaultValue={invariants && JSON.stringify(invariants, null, 2)}
            />
          </Field>
        </div>
      </details>
    </>
  );
}
