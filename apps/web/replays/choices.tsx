import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../core/format.js';
import { path } from '../core/router.js';
import { groupKind, NO_RECONCILER } from '../core/shared.js';
import { useResource } from '../core/use-resource.js';
import type { LogView, ReconcilerView } from '../core/views.js';
import { Field, textOf } from '../ui/field.js';
import { Notice } from '../ui/page.js';
import type { Page } from '../ui/paged.js';
import { Empty, Loaded } from '../ui/states.js';
import { Bullets } from '../ui/text.js';

export interface Choices {
  logs: LogView[];
  reconcilers: ReconcilerView[];
}

const OFFERED = 200;

interface WithChoicesProps {
  logId?: string;
  /** The form can do without a log. */
  logIsOptional?: boolean;
  children: (choices: Choices) => ComponentChildren;
}

/** Loads what a form chooses from: the newest logs, `logId` however old it is, and the reconcilers that load. */
export function WithChoices({ logId, logIsOptional, children }: WithChoicesProps): VNode {
  const logs = useResource<Page<LogView>>(`/logs?limit=${OFFERED}`);
  const reconcilers = useResource<Page<ReconcilerView>>(`/reconcilers?limit=${OFFERED}`);
  const unlisted = logId && logs.data && !logs.data.items.some(({ id }) => id === logId);
  const named = useResource<LogView>(unlisted ? path`/logs/${logId}` : undefined);

  const form = (logList: LogView[], all: ReconcilerView[]): ComponentChildren => {
    if (logList.length === 0 && !logIsOptional)
      return (
        <Empty title="There is no log to replay">
          <a href="/logs">Upload one, or load the example</a>
        </Empty>
      );
    const broken = all.filter(({ error }) => error).map(({ name, error }) => `${name}: ${error}`);
    const deleted = named.error?.problem.deleted;
    return (
      <>
        {broken.length > 0 && (
          <Notice tone="warn" title="Some modules do not load">
            <Bullets lines={broken} />
          </Notice>
        )}
        {named.error && (
          <Notice tone="warn">
            {deleted ? `The log ${deleted.name} was deleted.` : named.error.message} Choose another log.
          </Notice>
        )}
        {children({ logs: logList, reconcilers: all.filter(({ error }) => !error) })}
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

/** The newest log unless one is asked for. None stands in for one that has gone. */
export function useLogChoice(logs: LogView[], initialId?: string): [LogView | undefined, (id: string) => void] {
  const [logId, setLogId] = useState(initialId);
  return [logId === undefined ? logs[0] : logs.find(({ id }) => id === logId), setLogId];
}

export function LogField(props: { logs: LogView[]; log?: LogView; onChange(id: string): void }): VNode {
  const { logs, log, onChange } = props;
  return (
    <Field label="Log">
      <select name="logId" required value={log?.id ?? ''} onChange={(event) => onChange(event.currentTarget.value)}>
        {!log && <option value="">Choose a log</option>}
        {logs.map(({ id, name, events }) => (
          <option key={id} value={id}>
            {name} ({plural(events, 'event')})
          </option>
        ))}
      </select>
    </Field>
  );
}

/**
 * 0 if the log lacks the kind that is reconciled. Otherwise the user's own modules lead, then those of a kind that not
 * every log has, and the share of their kinds in the log decides the rest.
 */
function fitOf({ kinds, builtIn }: ReconcilerView, log: LogView | undefined): number {
  const logged = kinds.map((type) => Object.hasOwn(log?.kinds ?? {}, groupKind(type)));
  if (!logged[0]) return 0;
  return (builtIn ? 0 : 2) + (kinds[0]?.apiVersion === 'v1' ? 0 : 1) + logged.filter(Boolean).length / kinds.length;
}

function hintFor(reconciler: ReconcilerView, log: LogView | undefined): string | undefined {
  const [main] = reconciler.kinds;
  const isUnsuited = main && log && log.events > 0 && fitOf(reconciler, log) === 0;
  return isUnsuited ? `It reconciles ${main.kind} objects, which this log seems to lack.` : reconciler.description;
}

interface ReconcilerProps {
  reconcilers: ReconcilerView[];
  log?: LogView;
  /** `NAME` or `NAME@VERSION`, or the name that stands for none. */
  initial?: string;
  mayBeNone?: boolean;
  /** The fields that depend on the choice. A check has no reconciler. */
  children: (reconciler: ReconcilerView | undefined) => ComponentChildren;
}

/** Until the reader picks a reconciler, the one that fits the log best is chosen. */
export function ReconcilerField({ reconcilers, log, initial, mayBeNone, children }: ReconcilerProps): VNode {
  const [picked, setPicked] = useState(initial?.split('@')[0]);
  const name = picked ?? reconcilers.toSorted((a, b) => fitOf(b, log) - fitOf(a, log))[0]?.name;
  const isNone = mayBeNone && name === NO_RECONCILER.name;
  const offered = reconcilers.find((each) => each.name === name);
  const hasGone = name !== undefined && !offered && !isNone;
  const reconciler = hasGone ? { name, versions: [], kinds: [], builtIn: false } : offered;
  const hint = reconciler
    ? hintFor(reconciler, log)
    : 'Looks for loops, refused writes, stuck deletions and broken rules.';
  return (
    <>
      <Field label="Reconciler" hint={hint}>
        <select name="reconciler" required value={name} onChange={(event) => setPicked(event.currentTarget.value)}>
          {reconcilers.map((each) => (
            <option value={each.name}>{each.name}</option>
          ))}
          {mayBeNone && <option value={NO_RECONCILER.name}>None: check the log by itself</option>}
          {hasGone && <option value={name}>{name} (gone)</option>}
        </select>
      </Field>
      {hasGone && (
        <Notice tone="warn">
          The server cannot load <code>{name}</code>, so its runs fail. Choose another reconciler.
        </Notice>
      )}
      {children(reconciler)}
    </>
  );
}

export function VersionsHint({ reconciler }: { reconciler: ReconcilerView }): VNode | null {
  return reconciler.builtIn ? <p class="hint">Each version before the last has a fault to find.</p> : null;
}

interface VersionProps {
  reconciler: ReconcilerView;
  /** `NAME@VERSION`. Its version counts only for that name, and stays chosen even if the module has lost it. */
  initial?: string;
  latest?: boolean;
}

export function VersionField({ reconciler, initial, latest }: VersionProps): VNode {
  const { name, versions } = reconciler;
  const pinned = initial?.startsWith(`${name}@`) ? initial.slice(name.length + 1) : undefined;
  const hasGone = pinned !== undefined && !versions.includes(pinned);
  const chosen = pinned ?? (latest ? '' : versions.at(-1));
  const option = (value: string, label: string): VNode => (
    <label class="check">
      <input type="radio" name="version" value={value} defaultChecked={value === chosen} />
      {label}
    </label>
  );
  return (
    <fieldset key={name} class="versions">
      <legend>Version</legend>
      {hasGone && versions.length > 0 && (
        <Notice tone="warn">
          {name} no longer has the version <code>{pinned}</code>, so its runs fail. Choose another.
        </Notice>
      )}
      {hasGone && option(pinned, `${pinned} (gone)`)}
      {versions.map((version) => option(version, version))}
      {latest && option('', 'Whichever is last at each run')}
      <VersionsHint reconciler={reconciler} />
    </fieldset>
  );
}

/** Undefined for a check. */
export function reconcilerOf(form: FormData): string | undefined {
  const name = textOf(form, 'reconciler');
  return name === NO_RECONCILER.name ? undefined : [name, form.get('version')].filter(Boolean).join('@');
}
