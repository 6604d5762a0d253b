import { historyOfText } from '#events';
import { replay, type ReplayOptions } from '#replay';
import { crd } from '../fixtures/patterns/helpers.mjs';
import { logOf } from './story.js';

/** Replays a case's own log. A case may bring `options`, such as an invariant or an `expect` entry. */
export async function replayCase({ log, options: own }, reconciler, options: ReplayOptions = {}) {
  const history = await historyOfText(logOf([crd, ...log]), 'case.jsonl');
  return replay(history, { name: 'case', ...reconciler }, { ...own, ...options });
}

export const titlesOf = ({ divergences }) =>
  divergences.map(({ severity, kind, cause }) => `${severity} ${kind}/${cause}`);
