import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { REFERENCE_FILE, referenceText } from '../tools/reference/reference.ts';
import { checkout } from './support/workspace.ts';

const pages = readdirSync(join(checkout, 'docs'))
  .filter((file) => file.endsWith('.md'))
  .map((file) => `docs/${file}`);
const linksIn = (page) =>
  Array.from(
    readFileSync(join(checkout, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)/g),
    ([, link]) => join(dirname(page), link),
  );

test('the reference is what `npm run docs` writes from the schemas', async () => {
  expect(readFileSync(REFERENCE_FILE, 'utf8')).toBe(await referenceText());
});

test('the README links to every page, and no link is broken', () => {
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(pages));
  expect(
    ['README.md', ...pages].flatMap(linksIn).filter((file) => !existsSync(join(checkout, file))),
  ).toEqual([]);
});
