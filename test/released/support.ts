// These tests use Relist only as a user does, so that no change inside it can need a change here.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../support/cli.js';
import type { Answer, TestServer } from '../support/server.js';

type Json = Answer['body'];

export const released = (...path: string[]) => join(root, 'test/fixtures/released', ...path);
export const readReleased = (...path: string[]) => readFileSync(released(...path), 'utf8');

export const surface: Record<'exports' | 'types' | 'flags' | 'routes', Record<string, string[]>> = JSON.parse(
  readReleased('surface.json'),
);

/** Whether a divergence is the one that the release knew by `id`. */
export const isKnownAs = (divergence: { id: string; formerIds?: string[] }, id: string) =>
  divergence.id === id || (divergence.formerIds ?? []).includes(id);

export const answers: { path: string; body: Json }[] = readReleased('answers.jsonl')
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line));
export const answerTo = (path: string) => answers.find((answer) => answer.path === path)!.body;

/** A log's advice and the reconcilers that suit it are worked out on reading, so they may improve. */
function withoutAdvice(log: Json) {
  const stored = { ...log };
  delete stored.warnings;
  delete stored.reconcilers;
  return stored;
}

export function storedPartOf(path: string, body: Json) {
  if (path === 'logs') return { ...body, items: body.items.map(withoutAdvice) };
  return /^logs\/[^/]+$/.test(path) ? withoutAdvice(body) : body;
}

/** Every stored report gives sightings, and every stored state, mute and note gives a change. */
export async function expectHistories(server: TestServer) {
  const itemsOf = async (path: string): Promise<Json[]> => (await server.get(path)).body.items;
  const runs = answers.filter(({ path }) => /^(replays|comparisons)\/[^/]+$/.test(path)).map(({ body }) => body);
  for (const { id, state, note, mutes } of answerTo('divergences').items) {
    const expected = runs.flatMap(({ id: replayId, logId, options, report }) =>
      (report.versions ?? [report]).flatMap(({ reconciler: { name, version }, divergences }: Json) =>
        divergences
          .filter((found: Json) => found.id === id)
          .map(({ subjects }: Json) =>
            expect.objectContaining({ replayId, logId, options, subjects, reconciler: { name, version } }),
          ),
      ),
    );
    const sightings = await itemsOf(`divergences/${id}/sightings`);
    expect(sightings).toHaveLength(expected.length);
    expect(sightings).toEqual(expect.arrayContaining(expected));

    const history = await itemsOf(`divergences/${id}/history`);
    expect(history.at(-1).type).toBe('opened');
    expect(history.some(({ type }) => type === 'resolved')).toBe(state === 'resolved');
    const notes = [note, ...mutes.map((mute: Json) => mute.note)];
    expect(history.map((change) => change.note)).toEqual(expect.arrayContaining(notes));
    const muted = await itemsOf('divergences?state=muted&namespace=shop');
    expect(muted.some((other) => other.id === id)).toBe(mutes.length > 0);
  }
}
