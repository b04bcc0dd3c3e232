import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { settingsReference } from '../../scripts/reference/settings.ts';
import { toolReference } from '../../scripts/reference/tools.ts';
import { PROJECT } from '../support/paths.ts';

const read = (path) => readFileSync(join(PROJECT, path), 'utf8');
const pages = readdirSync(join(PROJECT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

test('the tool reference is what `npm run docs` writes', async () => {
  expect(read('docs/tools.md')).toBe(await toolReference());
});

test('the settings reference is what `npm run docs` writes', () => {
  expect(read('docs/settings.md')).toBe(settingsReference());
});

test('the README links to every page', () => {
  expect(pages.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('every link between pages leads to a file', () => {
  const broken = ['README.md', ...pages].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)]
      .map(([, target]) => join(dirname(page), target))
      .filter((target) => !existsSync(join(PROJECT, target))),
  );
  expect(broken).toEqual([]);
});
