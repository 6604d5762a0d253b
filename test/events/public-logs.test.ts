import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readHistory } from '#events';
import { root } from '../support/cli.js';

// Other projects' files, which are not part of this repository.
const folder = resolve(root, '../shared/public-logs');
const index = join(folder, 'expected.json');

if (!existsSync(index)) test.skip('public logs are not checked, because ../shared/public-logs is absent', () => {});
else {
  const expected: Record<string, { present: string[]; absent: string[]; bodies: boolean }> = JSON.parse(
    readFileSync(index, 'utf8'),
  );

  test.each(Object.entries(expected))('%s gives the expected objects', async (name, { present, absent, bodies }) => {
    const history = await readHistory([join(folder, name)]);
    const keys = (await history.state()).map(
      ({ kind, metadata }) => `${kind}/${metadata.namespace ?? ''}/${metadata.name}`,
    );
    expect(keys).toEqual(expect.arrayContaining(present));
    expect(keys.filter((key) => absent.includes(key))).toEqual([]);
    expect(history.warnings).toEqual([]);
    expect((await history.summary()).warnings.some((warning) => warning.includes('RequestResponse'))).toBe(!bodies);
  });
}
