import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { settingsReference } from '../../scripts/reference/settings.ts';
import { toolReference } from '../../scripts/reference/tools.ts';
import { PROJECT } from '../support/paths.ts';

const read = (path) => readFileSync(join(PROJECT, path), 'utf8');
const pages = readdirSync(join(PROJECT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

test('the tool reference is what `npm run docs` writes', async () => {
  expect(read('docs/reference/tools.md')).toBe(await toolReference());
});

test('the settings reference is what `npm run docs` writes', () => {
  expect(read('docs/reference/settings.md')).toBe(settingsReference());
});

test('the README links to every page', () => {
  expect(pages.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

const proseOf = (page) => read(page).replace(/```.*?```/gs, '');
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link between pages leads to a file, and to a heading that it has', () => {
  const broken = ['README.md', ...pages].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([\w-]+))?\)/g)]
      .map(([, file, anchor]) => ({ page, target: file ? join(dirname(page), file) : page, anchor }))
      .filter(
        ({ target, anchor }) => !existsSync(join(PROJECT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
      ),
  );
  expect(broken).toEqual([]);
});
