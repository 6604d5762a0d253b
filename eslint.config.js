import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Each library may import only those that it lists.
const layers = {
  limits: [],
  kube: ['limits'],
  sdk: ['kube'],
  reconcilers: ['sdk'],
  events: ['limits', 'kube'],
  cluster: ['limits', 'kube'],
  'kube-http': ['limits', 'kube', 'cluster'],
  confirm: ['limits', 'kube', 'events', 'cluster', 'runtime', 'oracles', 'replay', 'kube-http', 'real-cluster'],
  'kube-client': ['limits', 'kube'],
  runtime: ['limits', 'kube', 'sdk', 'cluster'],
  oracles: ['limits', 'kube', 'sdk', 'cluster', 'runtime'],
  processes: [],
  'real-cluster': ['limits', 'kube', 'processes'],
  programs: [
    'limits',
    'kube',
    'sdk',
    'events',
    'cluster',
    'runtime',
    'oracles',
    'replay',
    'kube-http',
    'processes',
    'real-cluster',
    'confirm',
  ],
  engine: ['limits', 'events', 'replay', 'programs', 'real-cluster', 'confirm'],
  reporting: [],
  testing: [],
  replay: ['limits', 'kube', 'sdk', 'events', 'cluster', 'runtime', 'oracles', 'reconcilers'],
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
);
