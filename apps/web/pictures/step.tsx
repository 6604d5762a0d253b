import type { ComponentChildren, VNode } from 'preact';
import type { StepField, TimelineStep } from '#replay';
import { formatClock, formatCount, formatDuration, plural } from '../core/format.js';
import { Ref } from '../ui/text.js';
import type { Placed } from './layout.js';

const PAST = { create: 'created', update: 'updated', delete: 'deleted' };
const ROLE_TAGS = {
  fault: 'fault',
  wrong: 'goes wrong',
  right: 'as it should',
  differs: 'differs',
  stale: 'out of date',
};

function Names({ names, count }: { names: string[]; count: number }): VNode {
  return (
    <>
      <code>{names.join(', ')}</code>
      {count > names.length && ` and ${formatCount(count - names.length)} more`}
    </>
  );
}

function Said({ text }: { text?: string }): VNode | null {
  return text ? <span class="said">{text}</span> : null;
}

function eventText(step: TimelineStep & { type: 'event' }): VNode {
  const { object, action, actor, sequence, time, isWhatIf, isEarly, isRefused } = step;
  return (
    <>
      <span class="when">{isWhatIf ? 'what-if' : `#${sequence}${time ? ` · ${formatClock(time)}` : ''}`}</span>{' '}
      <Ref to={object} /> is {isRefused && 'to be '}
      {PAST[action]}
      {actor && !isWhatIf && ` by ${actor}`}
      {isEarly && ', while the reconciler is still at work'}
    </>
  );
}

function textOf(step: TimelineStep): ComponentChildren {
  const object = 'object' in step && <Ref to={step.object} />;
  switch (step.type) {
    case 'event':
      return eventText(step);
    case 'exists':
      return [object, ' is there'];
    case 'write':
      return [`${step.action}s `, object];
    case 'kubernetes':
      return [`Kubernetes ${step.action}s `, object];
    case 'reconcile':
      return [<strong>Reconcile</strong>, ' ', object];
    case 'watch':
      return [<strong>Watch</strong>, ' gets ', object];
    case 'queued':
      return step.count === 0 ? 'queues nothing' : ['queues ', <Names {...step} />];
    case 'list':
      return [`lists ${step.kind}: `, <Names {...step} />];
    case 'stale-read':
      return ['reads a cache that has not yet seen ', object, ` ${PAST[step.action]}`];
    case 'refusal':
      return [
        `the ${step.verb} of `,
        step.object.name ? object : step.object.kind,
        step.isInjected ? ' fails' : ' is refused',
        <Said text={step.message} />,
      ];
    case 'status-dropped':
      return ['that update drops the status set in memory', <Said text={step.status} />];
    case 'failure':
      return [step.isRetried ? 'fails, and will be retried' : 'fails, with no retry', <Said text={step.message} />];
    case 'exit':
      return ['The program exits', <Said text={step.message} />];
    case 'restart':
      if (step.rewoundTo === undefined) return 'The reconciler restarts';
      return `The reconciler restarts, with a cache from just after #${step.rewoundTo}`;
    case 'filtered':
      return 'its filter drops the event';
    case 'watches-break':
      return 'The watches break';
    case 'relist':
      return 'The cache lists again, and sees only the latest state';
    case 'repeats':
      return `The same again and again: ${plural(step.count, 'more step')}`;
    case 'omitted':
      return `${plural(step.count, 'step')} left out`;
  }
}

function Fields({ fields, absence }: { fields: StepField[]; absence: string }): VNode {
  // Beside a field at issue, the others are noise.
  const atIssue = fields.filter(({ isAtIssue }) => isAtIssue);
  return (
    <>
      {(atIssue.length > 0 ? atIssue : fields.slice(0, 2)).map(({ path, value, isAtIssue }) => (
        <code class={isAtIssue ? 'set at-issue' : 'set'} title={`${path}: ${value ?? absence}`}>
          {path}: {value === undefined ? <em>{absence}</em> : <b>{value}</b>}
        </code>
      ))}
    </>
  );
}

export function Step({ placed: { step, role } }: { placed: Placed }): VNode {
  return (
    <>
      {step.waitedMs !== undefined && <p class="waited">{formatDuration(step.waitedMs)} later</p>}
      <div class={`act act-${step.type} ${role ?? ''}`}>
        {role && <span class="role">{ROLE_TAGS[role]}</span>} {textOf(step)}
        {'fields' in step && step.fields && (
          <Fields fields={step.fields} absence={step.type === 'exists' ? 'absent' : 'removed'} />
        )}
      </div>
    </>
  );
}
