import { expectClean, reportOf } from 'relist/testing';
import { relist } from '../support/cli.js';
import { isKnownAs, readReleased, released } from './support.js';

test.concurrent.each([
  ['module-restart.json', 'greeter.ts@v2', ['restart']],
  ['process-no-choices.json', 'mirror.mjs@sound', []],
  ['process-api-error.json', 'mirror.mjs@sound', ['api-error']],
])('%s shows its divergence under the same id, and %s passes it', async (file, fixed, needs) => {
  const reproduction = released('reproductions', file);
  const { id } = JSON.parse(readReleased('reproductions', file));

  const { code, stdout } = await relist(['reproduce', reproduction, '--json']);

  const same = JSON.parse(stdout).divergences.filter((divergence: { id: string }) => isKnownAs(divergence, id));
  expect(same).toMatchObject([{ severity: 'error', needs }]);
  expect(code).toBe(1);
  await expect(expectClean({ reproduction, reconciler: released('reconcilers', fixed) })).resolves.toMatchObject({
    verdict: 'clean',
  });
});

test.concurrent('relist/testing runs the module that a reproduction names', async () => {
  expect(await reportOf({ reproduction: released('reproductions/module-restart.json') })).toMatchObject({
    reconciler: { name: 'greeter', version: 'v1' },
    verdict: 'diverged',
  });
});
