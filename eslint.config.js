import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import typescript from 'typescript-eslint';

/** A folder may import from the rows below its own. Only `nx` may import Nx. */
const layers = [
  ['nx', 'cli', 'api'],
  ['workspace'],
  ['deploy', 'migrate'],
  ['render'],
  ['upstream', 'validate', 'diff'],
  ['values'],
  ['secrets'],
  ['package'],
  ['kubernetes'],
  ['yaml'],
  ['support', 'starlark'],
];

const tests = ['**/*.test.ts', '**/testing/**', 'e2e/**'];

/** How many folders deep a source file may lie inside its layer. */
const NESTINGS = [0, 1, 2, 3, 4];

const importDirection = layers.flatMap((row, index) =>
  row.flatMap((folder) => {
    const forbidden = layers
      .slice(0, index + 1)
      .flat()
      .filter((other) => other !== folder);
    const nx =
      folder === 'nx'
        ? { regex: '^nx/', message: 'Use @nx/devkit, not the internals of Nx.' }
        : { regex: '^(@nx/|nx$|nx/)', message: 'Only nx/ knows Nx.' };
    return NESTINGS.map((nesting) => {
      const upwards = {
        regex: `^(\\.\\./){${nesting + 1}}(${forbidden.join('|')})/`,
        message: 'Imports point down the layers.',
      };
      return {
        files: [`packages/nx-kpt/src/${folder}/${'*/'.repeat(nesting)}*.ts`],
        ignores: tests,
        rules: { 'no-restricted-imports': ['error', { patterns: [upwards, nx] }] },
      };
    });
  }),
);

export default defineConfig(
  globalIgnores(['**/dist', 'tmp', '.nx', '.control-plane']),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ['packages/**/*.ts', 'tools/**/*.ts'],
    ignores: tests,
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: './tsconfig.json' } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // Manifests are open records, and removing a field from one is everyday work.
      '@typescript-eslint/no-dynamic-delete': 'off',
    },
  },
  importDirection,
  {
    files: ['packages/**/*.ts'],
    ignores: tests,
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts'] },
      'import-x/resolver-next': [createNodeResolver()],
    },
    rules: { 'import-x/no-cycle': ['error', { ignoreExternal: true }] },
  },
  {
    files: ['packages/**/*.ts', 'tools/**/*.ts', 'testing/**/*.ts'],
    rules: {
      // The twin of the rule that holds the layers, so that neither setting replaces the other.
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { patterns: [{ regex: '(^|/)e2e/', message: 'What unit tests share is in testing/.' }] },
      ],
    },
  },
  {
    files: ['**/*.cts'],
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
);
