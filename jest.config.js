import { availableParallelism } from 'node:os';

// Tests import the built libraries (`#kube` and so on), so they run the same code as worker threads and users do.
const project = (displayName, options) => ({
  displayName,
  testEnvironment: 'node',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/scripts/jest-transform.js' },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  ...options,
});

// `--selectProjects` takes every word up to the next flag, so in package.json a flag parts it from a test's path.
export default {
  testTimeout: 120_000,
  // Jest would leave a core idle, which on two cores is half of them. Most tests wait for a child process anyway.
  maxWorkers: Math.min(availableParallelism(), 8),
  projects: [
    project('default', {
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['<rootDir>/test/real/', '<rootDir>/test/web/'],
    }),
    project('real', { testMatch: ['<rootDir>/test/real/**/*.test.ts'] }),
    project('web', { testMatch: ['<rootDir>/test/web/**/*.test.ts'] }),
  ],
};
