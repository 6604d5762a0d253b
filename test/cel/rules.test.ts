import { celInvariant } from '#replay';
import { EXPRESSIONS, outcomeOf, service } from './expressions.js';

const invariant = (expression: string) => celInvariant({ name: 'rule', for: service, expression });
const check = (expression: string) => invariant(expression).check(service, { input: null, cluster: {} } as never);

test.each(EXPRESSIONS)('%s is %s', (expression, outcome) => {
  expect(outcomeOf(expression)).toBe(outcome);
});

test.each([
  "cel.bind(ports, object.spec.ports, ports.size() == 2) && [1, 'a'].size() == 2",
  `bytes('{"a":"b"}').json().a == 'b' && b'a'.hex() == '61' && b'a'.base64() == 'YQ==' && b'a'.at(0) == 97`,
  "has(object.?spec.ports) // a comment, with [? in it\n && ['[?'] == ['[' + '?']",
  "[1].all(request, request == 1) && [{'a': 1}].all(format, format.size() == 1)",
  Array.from({ length: 200 }, (_, index) => `${index} != -1`).join(' && '),
])('a rule that only the release accepted still holds (%#)', (expression) => {
  expect(check(expression)).toBeUndefined();
});

// kube-apiserver 1.34 has these, but takes them only in expressions that are stored already.
test.each([
  '[1, 2, 3].slice(1, 3) == [2, 3] && [[1], [2, 3]].flatten() == [1, 2, 3] && lists.range(3) == [0, 1, 2]',
  '[2, 1, 2].distinct().sort() == [1, 2] && [1, 2].reverse() == [2, 1]',
  "object.spec.ports.sortBy(p, -p.port)[0].name == 'https'",
])('%s holds', (expression) => {
  expect(check(expression)).toBeUndefined();
});

test('a pattern that only JavaScript takes runs as before, with a warning', () => {
  const expression = "object.metadata.name.matches('^(?!kube-)')";
  expect(invariant(expression).warnings).toEqual([
    expect.stringMatching(/"rule".*\(\?!kube-\).* not valid RE2.*JavaScript/),
  ]);
  expect([check(expression), check("'kube-a'.matches('^(?!' + 'kube-)')")]).toEqual([undefined, expect.any(String)]);
  expect(invariant("'kube-a'.matches('^(?!' + 'kube-)')").warnings).toHaveLength(1);
  expect(invariant("'a'.matches('^a')").warnings).toEqual([]);
});

test.each([
  ["request.operation == 'CREATE'", /uses request,/],
  ['object.spec.ports.all(p, p.port < params.max)', /uses params,/],
  ['oldObject == null', /uses oldObject,/],
  ['sets.union([1], [2]) == []', /'sets.union\(/],
  ["'a'.indexOf(1) == 0", /'string.indexOf\(int\)'/],
])('%s is refused by name', (expression, message) => {
  expect(() => invariant(expression)).toThrow(message);
});

test('only a missing field is told to use has()', () => {
  expect(() => check('object.spec.nothing == 1')).toThrow(/nothing\. Guard optional fields with has\(\)\.$/);
  expect(() => check("quantity('x').isInteger()")).toThrow(/"x" is not a valid Quantity\.$/);
});
