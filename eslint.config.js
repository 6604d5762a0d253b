import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Each library may import only those that it lists.
const layers = {
  limits: [],
  kube: ['limits'],
  sdk: ['kube'],
  reconcilers: ['sdk'],
  'kube-yaml': [],
  markdown: [],
  events: ['limits', 'kube', 'kube-yaml'],
  'diff-text': ['kube', 'events', 'markdown', 'reporting'],
  cel: ['kube'],
  cluster: ['limits', 'kube', 'cel'],
  'stand-ins': ['kube', 'cluster'],
  'kube-http': ['limits', 'kube', 'cluster'],
  wasm: ['limits', 'kube', 'sdk', 'cluster', 'kube-http'],
  'go-build': ['limits', 'processes', 'wasm'],
  init: ['limits', 'kube', 'kube-yaml'],
  'kube-client': ['limits', 'kube'],
  processes: ['limits'],
  'real-cluster': ['limits', 'kube', 'processes'],
  trial: ['kube', 'sdk', 'events', 'cluster', 'stand-ins'],
  // Drivers and clusters know no oracle, and oracles know no driver.
  runtime: ['kube', 'sdk', 'cluster', 'trial'],
  programs: ['limits', 'kube', 'events', 'cluster', 'trial', 'kube-http', 'kube-yaml', 'processes'],
  'wasm-driver': ['limits', 'kube', 'sdk', 'cluster', 'trial', 'kube-http', 'runtime', 'programs', 'wasm'],
  confirm: ['limits', 'kube', 'cluster', 'kube-http', 'real-cluster'],
  oracles: ['kube', 'sdk', 'events', 'cluster', 'stand-ins', 'trial'],
  replay: [
    'limits',
    'kube',
    'sdk',
    'events',
    'cluster',
    'trial',
    'oracles',
    'runtime',
    'programs',
    'wasm-driver',
    'cel',
    'stand-ins',
    'confirm',
    'real-cluster',
    'processes',
  ],
  check: ['limits', 'kube', 'sdk', 'events', 'trial', 'oracles', 'replay', 'reporting'],
  reporting: [],
  testing: [],
};

const layerRules = Object.entries(layers).map(([name, allowed]) => ({
  files: [`libs/${name}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          { regex: `^#(?!(${allowed.join('|')})$)`, message: `libs/${name} may import only: ${allowed.join(', ')}.` },
          { regex: '^(@nestjs/|typeorm)|/apps/', message: 'The service stays out of the engine.' },
        ],
      },
    ],
  },
}));

// A circle of types counts too. It is harmless at run time, but none of its files can be read or moved without the rest.
// `#name` leads to the build, and is not followed: between libraries, the layers above keep the order.
// A circle that is broken in another file can linger in the cache: then remove node_modules/.cache/eslint.
const noCircles = {
  files: ['{apps,libs,migrations,bench}/**/*.{ts,tsx}'],
  plugins: { 'import-x': importX },
  settings: {
    'import-x/extensions': ['.ts', '.tsx'],
    'import-x/resolver-next': [createNodeResolver({ extensionAlias: { '.js': ['.ts', '.tsx'] } })],
  },
  rules: { 'import-x/no-cycle': ['error', { includeTypes: true, ignoreExternal: true }] },
};

export default tseslint.config(
  { ignores: ['dist', 'data', '.cache', '**/.venv', 'test/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['{apps,libs,migrations,bench}/**/*.{ts,tsx}'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  layerRules,
  noCircles,
);
