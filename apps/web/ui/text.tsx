import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatKey, type ObjectRef } from '../core/shared.js';
import { formatCount, formatRelative, formatTime } from '../core/format.js';

export function Ref({ to }: { to: ObjectRef }): VNode {
  return (
    <span class="ref">
      <span class="kind">{to.kind}</span> <code>{formatKey(to)}</code>
    </span>
  );
}

export function Ago({ time }: { time: string }): VNode {
  return (
    <time dateTime={time} title={formatTime(time)}>
      {formatRelative(time)}
    </time>
  );
}

/** On the clock of `zone`, or in UTC. */
export function Time({ time, zone }: { time: string; zone?: string }): VNode {
  return (
    <time dateTime={time} title={formatRelative(time)}>
      {formatTime(time, zone)}
    </time>
  );
}

const MORE_ITEMS = 200;

/** The first few of a list that may be long, and a button for more. */
export function Few<T>(props: { of: T[]; first: number; children: (shown: T[]) => ComponentChildren }): VNode {
  const [count, setCount] = useState(props.first);
  const hidden = props.of.length - count;
  return (
    <>
      {props.children(props.of.slice(0, count))}
      {hidden > 0 && (
        <button type="button" class="link more" onClick={() => setCount(count + MORE_ITEMS)}>
          {formatCount(hidden)} more…
        </button>
      )}
    </>
  );
}

export function RefList({ refs, first = 5 }: { refs: ObjectRef[]; first?: number }): VNode {
  return (
    <Few of={refs} first={first}>
      {(shown) => (
        <ul class="bare">
          {shown.map((ref) => (
            <li>
              <Ref to={ref} />
            </li>
          ))}
        </ul>
      )}
    </Few>
  );
}

export function Bullets({ lines }: { lines: string[] }): VNode {
  return (
    <Few of={lines} first={6}>
      {(shown) => (
        <ul>
          {shown.map((line) => (
            <li>{line}</li>
          ))}
        </ul>
      )}
    </Few>
  );
}

/** A paragraph of our own, in which backticks mark code. */
export function Prose({ text }: { text: string }): VNode {
  return <p>{text.split('`').map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</p>;
}

export function CodeBlock({ text, label }: { text: string; label: string }): VNode {
  return (
    <pre class="code" tabIndex={0} role="group" aria-label={label}>
      {text}
    </pre>
  );
}

/** The outcome floats above the page, since a button that changed its width would move its neighbours under a click. */
export function CopyButton({
  text,
  label = 'Copy',
}: {
  text: string | (() => Promise<string>);
  label?: string;
}): VNode {
  const [outcome, setOutcome] = useState<string>();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(typeof text === 'string' ? text : await text());
      setOutcome('Copied');
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP, except on loopback.
      setOutcome('Not allowed here: select the text');
    }
  };
  return (
    <span class="copy">
      <button type="button" onClick={copy} onBlur={() => setOutcome(undefined)}>
        {label}
      </button>
      <span class="copy-outcome" aria-live="polite">
        {outcome}
      </span>
    </span>
  );
}

export function Copyable({ text, label }: { text: string; label: string }): VNode {
  return (
    <div class="command">
      <CodeBlock label={label} text={text} />
      <CopyButton text={text} />
    </div>
  );
}
