// Tests import the built libraries (`#kube` and so on), so they run the same code as worker threads and users do.
const project = (displayName, options) => ({
  displayName,
  testEnvironment: 'node',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['ts-jest', { useESM: true, diagnostics: false }] },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  ...options,
});

export default {
  testTimeout: 120_000,
  projects: [
    project('default', {
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['<rootDir>/test/real/', '<rootDir>/test/web/'],
    }),
    project('real', { testMatch: ['<rootDir>/test/real/**/*.test.ts'] }),
    project('web', { testMatch: ['<rootDir>/test/web/**/*.test.ts'] }),
  ],
};
