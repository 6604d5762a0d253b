import type { VNode } from 'preact';
import { DEFAULT_GRACE_SECONDS } from '../../../libs/check/options.js';
import { PERTURBATIONS, PERTURBATION_TEXTS } from '../core/shared.js';
import type { RunOptions } from '../core/views.js';
import { Check, Field } from '../ui/field.js';

type Props = { options: RunOptions };

const WHOLE_NUMBER = { inputMode: 'numeric', autocomplete: 'off' } as const;

function Entries(props: { name: string; label: string; hint: string; entries?: object[] }): VNode {
  const { name, label, hint, entries } = props;
  // JSON is YAML too, and needs no library to write.
  const text = entries?.map((entry) => `- ${JSON.stringify(entry)}`).join('\n');
  return (
    <Field label={label} hint={hint}>
      <textarea class="mono" name={name} rows={4} spellcheck={false} defaultValue={text} />
    </Field>
  );
}

/** What a check takes too. */
function ScopeFields({ options: { from, to, namespace, invariants } }: Props): VNode {
  return (
    <>
      <div class="pair">
        <Field label="From" hint="A time or an event, as the pages show it">
          <input name="from" placeholder="the start of the log" defaultValue={from} />
        </Field>
        <Field label="To">
          <input name="to" placeholder="the end of the log" defaultValue={to} />
        </Field>
      </div>
      <Field label="Namespaces" hint="Separated by commas">
        <input name="namespace" placeholder="all" defaultValue={namespace?.join(', ')} />
      </Field>
      <Entries
        name="invariants"
        label="Invariants"
        hint="A YAML list of rules with name, for, a CEL expression, message and always"
        entries={invariants}
      />
    </>
  );
}

export function CheckFields({ options }: Props): VNode {
  return (
    <>
      <ScopeFields options={options} />
      <Field label="Grace period" hint="For how many seconds a rule must stay false to count as broken">
        <input
          type="number"
          name="graceSeconds"
          min={0}
          step="any"
          data-takes="a number of seconds"
          placeholder={String(DEFAULT_GRACE_SECONDS)}
          defaultValue={options.graceSeconds?.toString()}
        />
      </Field>
    </>
  );
}

function FurtherChecks({ options }: Props): VNode {
  return (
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
        name="cluster"
        label="Real API server"
        hint="Needs kube-apiserver and etcd on the machine that runs the replay."
        on={options.cluster === 'real'}
      />
      {/* It can only be granted over REST, but an edit must not drop it unseen. */}
      {options.allowNetwork && <Check name="allowNetwork" label="Let the program reach the network" on />}
    </fieldset>
  );
}

export function OptionFields({ options }: Props): VNode {
  const { trials, seed, perturb = PERTURBATIONS, actor, expect, standIns, minFidelity } = options;
  const isPlain = Object.keys(options).every((name) => ['trials', 'seed', 'upgrade'].includes(name));
  return (
    <>
      <div class="pair">
        <Field label="Trials" hint="The first is the baseline. The others are perturbed.">
          <input
            name="trials"
            {...WHOLE_NUMBER}
            pattern="\s*[1-9][\d,]*\s*"
            data-takes="a whole number from 1 up"
            placeholder="100"
            defaultValue={trials?.toString()}
          />
        </Field>
        <Field label="Seed" hint="The same seed gives the same report.">
          <input
            name="seed"
            {...WHOLE_NUMBER}
            pattern="\s*-?\d+\s*"
            data-takes="a whole number of up to 15 digits"
            placeholder="random"
            defaultValue={seed?.toString()}
          />
        </Field>
      </div>
      <details open={!isPlain}>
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
          <FurtherChecks options={options} />
          <ScopeFields options={options} />
          <Entries
            name="expect"
            label="Intended differences"
            hint="A YAML list of expect entries. A divergence that could be intended shows its own."
            entries={expect}
          />
          <Field label="Actors" hint="The recorded controller, whose writes are dropped">
            <input name="actor" placeholder="as the module says" defaultValue={actor?.join(', ')} />
          </Field>
          <div class="pair">
            <Field label="Stand-ins" hint="They make workloads ready, as a cluster would.">
              <select name="standIns">
                <option value="">As the module says</option>
                <option value="on" selected={standIns === true}>
                  On
                </option>
                <option value="off" selected={standIns === false}>
                  Off
                </option>
              </select>
            </Field>
            <Field label="Least fidelity" hint="The share of objects that must end as recorded">
              <input
                type="number"
                name="minFidelity"
                min={0}
                max={1}
                step="any"
                data-takes="a share from 0 to 1"
                placeholder="0"
                defaultValue={minFidelity?.toString()}
              />
            </Field>
          </div>
        </div>
      </details>
    </>
  );
}
