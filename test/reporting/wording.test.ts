import { wordingOf } from '../../dist/libs/reporting/wording.js';

test.each([
  ['destructive', 'deleted', /deleted an object/],
  ['destructive', 'rolled', /pod template/],
  ['fault-dependent', 'repeated', /already succeeded/],
  ['hot-loop', 'repeated', /makes a Job again/],
  ['stuck-deletion', 'revived-child', /makes a child again/],
] as const)('%s/%s is put in words of its own', (kind, cause, words) => {
  expect(wordingOf({ kind, cause }).fault).toMatch(words);
});
