import { oneLine } from '#markdown';
import { subjectName } from '#reporting';
import type { Run } from '../runs/run.entity.js';
import type { DivergenceView } from '../views.js';

const MAX_TEXT_LENGTH = 1500;
const MAX_SUBJECTS = 100;

export interface Notice {
  event: 'divergence.new' | 'divergence.regressed' | 'replay.failed' | 'comparison.failed';
  /** All that Slack reads. */
  text: string;
  [field: string]: unknown;
}

/** Slack makes mentions and links of `<…>`, and formats nothing inside a code block. */
function slackText(headline: string, detail: string, { logName }: Run, link?: string): string {
  const escape = (text: string): string =>
    oneLine(text, MAX_TEXT_LENGTH)
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;')
      .replaceAll('`', "'");
  const lines = logName === null ? [detail] : [detail, `Log: ${logName}`];
  return [escape(headline), `\`\`\`${lines.map(escape).join('\n')}\`\`\``, ...(link ? [link] : [])].join('\n');
}

function describeRun({ id, scheduleId, logId, logName, reconcilers }: Run): object {
  return { id, scheduleId, logId, logName, reconcilers };
}

/** Names objects, but holds none of their fields. */
export function divergenceNotice(run: Run, divergence: DivergenceView, publicUrl?: string): Notice {
  const { id, kind, cause, severity, state, summary, reconciler, trigger, needs, whatIf, firstSeenAt } = divergence;
  const isBack = state === 'regressed';
  const headline = `Relist: ${isBack ? 'regressed' : 'new'} ${kind} in ${subjectName(reconciler)}`;
  const url = publicUrl && `${publicUrl}/divergences/${id}`;
  const subjects = divergence.subjects.slice(0, MAX_SUBJECTS);
  return {
    event: isBack ? 'divergence.regressed' : 'divergence.new',
    text: slackText(headline, summary, run, url),
    url,
    divergence: {
      id,
      kind,
      cause,
      severity,
      state,
      summary,
      reconciler,
      subjects,
      trigger,
      needs,
      whatIf,
      firstSeenAt,
    },
    replay: describeRun(run),
  };
}

export function failureNotice(run: Run, error: string, scheduleName?: string, publicUrl?: string): Notice {
  const isCheck = run.reconcilers.length === 0;
  const what = scheduleName === undefined ? `a ${isCheck ? 'check' : run.type}` : `the schedule "${scheduleName}"`;
  const headline = `Relist: ${what} failed${isCheck ? '' : ` for ${run.reconcilers.join(', ')}`}`;
  const url = publicUrl && `${publicUrl}/${run.type}s/${run.id}`;
  return {
    event: run.type === 'comparison' ? 'comparison.failed' : 'replay.failed',
    text: slackText(headline, error, run, url),
    url,
    error,
    replay: describeRun(run),
  };
}
