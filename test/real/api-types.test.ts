import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { decodeProtobuf } from '../../dist/libs/kube-http/protobuf.js';
import { root } from '../support/cli.js';

jest.setTimeout(600_000);

const generate = (...args: string[]) =>
  execFileSync('go', ['run', '.', ...args], {
    cwd: join(root, 'scripts/api-types'),
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });

// To kube-apiserver a null field is an absent one.
const withoutNulls = (text: string) => JSON.parse(text, (_key, value) => value ?? undefined);

test('the table of API types is what its generator writes', () => {
  expect(readFileSync(join(root, 'libs/kube-http/api-types.generated.ts'), 'utf8')).toBe(generate());
});

test('random objects of every built-in kind decode from protobuf as they do in Go', () => {
  const samples = generate('-samples', '5').trim().split('\n').map(withoutNulls);
  expect(samples.length).toBeGreaterThan(300);
  for (const { protobuf, json } of samples) {
    expect(withoutNulls(JSON.stringify(decodeProtobuf(Buffer.from(protobuf, 'base64'))))).toEqual(json);
  }
});
