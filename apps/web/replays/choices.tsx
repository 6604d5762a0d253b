import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { groupKind } from '../core/shared.js';
import { plural } from '../core/format.js';
import { path } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { LogView, ReconcilerView } from '../core/views.js';
import { Field } from '../ui/form.js';
import { Notice } from '../ui/page.js';
import type { Page } from '../ui/paged.js';
import { Empty, Loaded } from '../ui/states.js';
import { Bullets } from '../ui/text.js';

export interface Choices {
  logs: LogView[];
  reconcilers: ReconcilerView[];
}

const OFFERED = 200;

/** Loads what a form chooses from: the newest logs, `logId` however old it is, and the reconcilers that load. */
export function WithChoices(props: { logId?: string; children: (choices: Choices) => ComponentChildren }): VNode {
  const logs = useResource<Page<LogView>>(`/logs?limit=${OFFERED}`);
  const reconcilers = useResource<Page<ReconcilerView>>(`/reconcilers?limit=${OFFERED}`);
  const unlisted = props.logId && logs.data && !logs.data.items.some(({ id }) => id === props.logId);
  const named = useResource<LogView>(unlisted ? path`/logs/${props.logId!}` : undefined);

  const form = (logList: LogView[], all: ReconcilerView[]): ComponentChildren => {
    if (logList.length === 0)
      return (
        <Empty title="There is no log to replay yet">
          <a href="/logs">Upload one, or load the example</a>
        </Empty>
      );
    const broken = all.filter(({ error }) => error).map(({ name, error }) => `${name}: ${error}`);
    return (
      <>
        {broken.length > 0 && (
          <Notice tone="warn" title="Some modules do not load">
            <Bullets lines={broken} />
          </Notice>
        )}
        {named.error && <Notice tone="warn">{named.error.message} Choose another log.</Notice>}
        {props.children({ logs: logList, reconcilers: all.filter(({ error }) => !error) })}
      </>
    );
  };
  if (unlisted && !named.data && !named.error) return <Loaded from={named}>{() => null}</Loaded>;
  return (
    <Loaded from={logs}>
      {({ items }) => (
        <Loaded from={reconcilers}>{(all) => form(named.data ? [named.data, ...items] : items, all.items)}</Loaded>
      )}
    </Loaded>
  );
}

interface Props extends Choices {
  logId?: string;
  /** `NAME` or `NAME@VERSION` */
  reconciler?: string;
  versions: (reconciler: ReconcilerView) => ComponentChildren;
  /** Shown under the choice of log. */
  children?: ComponentChildren;
}

/**
 * 0 if the log lacks the kind that is reconciled. Otherwise the user's own modules lead, then those of a kind that not
 * every log has, and the share of their kinds in the log decides the rest.
 */
function fitOf({ kinds, builtIn }: ReconcilerView, log: LogView): number {
  const logged = kinds.map((type) => Object.hasOwn(log.kinds, groupKind(type)));
  if (!logged[0]) return 0;
  return (builtIn ? 0 : 2) + (kinds[0]!.apiVersion === 'v1' ? 0 : 1) + logged.filter(Boolean).length / kinds.length;
}

/** Until the reader picks a reconciler, the one that fits the log best is chosen. */
export function LogAndReconciler({ logs, reconcilers, versions, children, ...initial }: Props): VNode {
  const [logId, setLogId] = useState(initial.logId);
  const [picked, setPicked] = useState(initial.reconciler?.split('@')[0]);
  const log = logs.find(({ id }) => id === logId) ?? logs[0]!;
  const named = (wanted?: string): ReconcilerView | undefined => reconcilers.find(({ name }) => name === wanted);
  const reconciler = named(picked) ?? reconcilers.toSorted((a, b) => fitOf(b, log) - fitOf(a, log))[0];
  const unsuited = reconciler && reconciler.kinds.length > 0 && log.events > 0 && fitOf(reconciler, log) === 0;
  return (
    <>
      <Field label="Log">
        <select name="logId" value={log.id} onChange={(event) => setLogId(event.currentTarget.value)}>
          {logs.map(({ id, name, events }) => (
            <option value={id}>
              {name} ({plural(events, 'event')})
            </option>
          ))}
        </select>
      </Field>
      {children}
      {picked && !named(picked) && (
        <Notice tone="warn">
          The server cannot load <code>{picked}</code>, so another reconciler is chosen below.
        </Notice>
      )}
      <Field
        label="Reconciler"
        hint={
          unsuited
            ? `It reconciles ${reconciler.kinds[0]!.kind} objects, which this log seems to lack.`
            : reconciler?.description
        }
      >
        <select
          name="reconciler"
          required
          value={reconciler?.name}
          onChange={(event) => setPicked(event.currentTarget.value)}
        >
          {reconcilers.map(({ name }) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      </Field>
      {reconciler && (
        <div class="field" key={reconciler.name}>
          {versions(reconciler)}
          {reconciler.builtIn && <p class="hint">Each version before the last has a fault to find.</p>}
        </div>
      )}
    </>
  );
}

export function VersionField({
  versions,
  initial,
  latest,
}: {
  versions: string[];
  initial?: string;
  latest?: boolean;
}): VNode {
  const chosen = initial && versions.includes(initial) ? initial : latest ? '' : versions.at(-1);
  const option = (value: string, label: string): VNode => (
    <label class="check">
      <input type="radio" name="version" value={value} defaultChecked={value === chosen} />
      {label}
    </label>
  );
  return (
    <fieldset>
      <legend>Version</legend>
      {versions.map((version) => option(version, version))}
      {latest && option('', 'Whichever is last at each run')}
    </fieldset>
  );
}

export const reconcilerOf = (form: FormData): string =>
  [form.get('reconciler'), form.get('version')].filter(Boolean).join('@');
