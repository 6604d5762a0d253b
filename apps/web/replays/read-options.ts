// The reverse of the option fields. What is left empty is left to the server's defaults.
import { get } from '../core/http.js';
import { isSequence, momentOf, type Edge } from '../core/moments.js';
import { fieldError } from '../core/problems.js';
import { path, withQuery } from '../core/router.js';
import { PERTURBATIONS, type Perturbation } from '../core/shared.js';
import type { EventPage, LogView, RunOptions } from '../core/views.js';
import { textOf } from '../ui/field.js';

function numberOf(form: FormData, name: string): number | undefined {
  const text = textOf(form, name);
  return text === undefined ? undefined : Number(text.replaceAll(',', ''));
}

function listOf(form: FormData, name: string): string[] | undefined {
  return textOf(form, name)
    ?.split(/\s*,\s*/)
    .filter(Boolean);
}

/** One entry by itself is taken as a list of one, which is how a divergence's page gives it. */
async function entriesOf<T>(form: FormData, name: string): Promise<T[] | undefined> {
  if (!textOf(form, name)) return undefined;
  const { parse, YAMLParseError } = await import('yaml');
  try {
    return [parse(form.get(name) as string) ?? []].flat();
  } catch (error) {
    const line = error instanceof YAMLParseError && error.linePos?.[0].line;
    throw fieldError(name, `This is not YAML${line ? `: look at line ${line}` : ''}.`);
  }
}

/** A run takes only times, so an event stands for its own. */
async function timeOf(form: FormData, name: string, edge: Edge): Promise<string | undefined> {
  const typed = textOf(form, name);
  if (!typed) return undefined;
  const logId = textOf(form, 'logId');
  const log = logId ? await get<LogView>(path`/logs/${logId}`) : undefined;
  const moment = momentOf(name, typed, edge, log);
  if (!isSequence(moment)) return moment;
  if (!log) throw fieldError(name, 'There is no log to find that event in. Give a time.');
  const { items } = await get<EventPage>(withQuery(path`/logs/${log.id}/events`, { from: moment, to: moment }));
  const [event] = items;
  if (event?.time) return event.time;
  throw fieldError(name, event ? `Event #${moment} has no time in this log.` : `This log has no event #${moment}.`);
}

export async function optionsOf(form: FormData): Promise<RunOptions> {
  const scope: RunOptions = {
    from: await timeOf(form, 'from', 'start'),
    to: await timeOf(form, 'to', 'end'),
    namespace: listOf(form, 'namespace'),
    invariants: await entriesOf(form, 'invariants'),
  };
  if (Date.parse(scope.from ?? '') > Date.parse(scope.to ?? '')) throw fieldError('to', 'To must not be before From.');
  if (form.has('graceSeconds')) return { ...scope, graceSeconds: numberOf(form, 'graceSeconds') };
  const perturb = form.getAll('perturb') as Perturbation[];
  const standIns = textOf(form, 'standIns');
  return {
    ...scope,
    trials: numberOf(form, 'trials'),
    seed: numberOf(form, 'seed'),
    perturb: perturb.length === PERTURBATIONS.length ? undefined : perturb,
    actor: listOf(form, 'actor'),
    whatIf: form.has('whatIf') || undefined,
    drift: form.has('drift') || undefined,
    cluster: form.has('cluster') ? 'real' : undefined,
    allowNetwork: form.has('allowNetwork') || undefined,
    expect: await entriesOf(form, 'expect'),
    standIns: standIns === undefined ? undefined : standIns === 'on',
    minFidelity: numberOf(form, 'minFidelity'),
  };
}
