import { traceExcerpt } from '#reporting';
import { named, Widget } from '../support/story.js';

const subjects = [{ ...Widget, ...named('a') }];
const own = ['reconcile Widget shop/a', '  update ConfigMap shop/a'];
const others = Array.from({ length: 20 }, (_, index) => `reconcile Widget shop/other-${index}`);

test('it ends with the subject’s last reconcile, and not with the work of other keys', () => {
  expect(traceExcerpt({ kind: 'history-dependent', needs: [], subjects, trace: [...own, ...others] })).toEqual(own);
});

test('it keeps a later event that woke nobody', () => {
  const trace = [...own, 'someone deletes Widget shop/a'];
  expect(traceExcerpt({ kind: 'history-dependent', needs: [], subjects, trace })).toEqual(trace);
});

test('it shows the calls around a fault', () => {
  const trace = [...own, 'the reconciler restarts', ...others, ...own];
  expect(traceExcerpt({ kind: 'fault-dependent', needs: ['restart'], subjects, trace })).toEqual(trace.slice(0, 9));
});

test('it shows what followed the last event, for a step that came too soon', () => {
  const trace = [...own, 'someone updates Widget shop/a', ...own, ...others, ...own];
  expect(traceExcerpt({ kind: 'fault-dependent', needs: [], subjects, trace })).toEqual(trace.slice(2, 14));
});

test('it shows the refused call', () => {
  const refused = [...own, '  update Service shop/a fails: invalid'];
  const trace = [...refused, ...others, ...own];
  expect(traceExcerpt({ kind: 'rejected-write', needs: [], subjects, trace })).toEqual(refused);
});
