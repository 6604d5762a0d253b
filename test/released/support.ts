// These tests use Relist only as a user does, so that no change inside it can need a change here.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../support/cli.js';

export const released = (...path: string[]) => join(root, 'test/fixtures/released', ...path);
export const readReleased = (...path: string[]) => readFileSync(released(...path), 'utf8');

export const surface: Record<'exports' | 'types' | 'flags' | 'routes', Record<string, string[]>> = JSON.parse(
  readReleased('surface.json'),
);

/** Whether a divergence is the one that the release knew by `id`. */
export const isKnownAs = (divergence: { id: string; formerIds?: string[] }, id: string) =>
  divergence.id === id || (divergence.formerIds ?? []).includes(id);
