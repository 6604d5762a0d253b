import { clone, equal } from '#kube';

test('a copy keeps __proto__ as data', () => {
  const text = '{"__proto__":{"admin":true}}';
  expect(JSON.stringify(clone(JSON.parse(text)))).toBe(text);
});

test.each([
  [{ a: 1, b: undefined }, { a: 1 }, true],
  [{ a: 1 }, { a: 1, b: 2 }, false],
  [[1, 2], [2, 1], false],
  [{}, [], false],
])('equal(%j, %j) is %s', (a, b, expected) => {
  expect(equal(a, b)).toBe(expected);
});
