import assert from 'node:assert/strict';
import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isInside, WorkspacePaths } from '../../sandbox-image/daemon/paths.ts';
import { treePath } from '../../server/features/history/paths.ts';
import { PathPattern, spelledPath } from '../../server/features/policy/rules/path-pattern.ts';
import { law, type Parser, soupOf, unlessRefused } from './parser.ts';

const LINKS = {
  in: 'folder',
  up: '..',
  out: '../workspace-other',
  loop: 'loop',
  lost: '../missing',
  'folder/back': '../out',
};
const NAMES = ['folder', 'file', 'missing', 'workspace', 'workspace-other', 'back', '.', '..', ...Object.keys(LINKS)];
const TOKENS = [...NAMES.map((name) => `${name}/`), '/', '/workspace/', 'file', '.env', '\0', '\\', 'é', ' ', '\n'];

/** `scratch` gets a workspace whose symlinks lead in, out and in circles. */
export function paths(scratch: string): Parser {
  const root = join(scratch, 'workspace');
  for (const folder of [join(root, 'folder'), `${root}-other`]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(root, 'file'), '');
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, join(root, name));
  const workspace = new WorkspacePaths(root);
  const patterns = ['.env*', 'folder/**/*.key', '**/a*a*b'].map((glob) => new PathPattern(glob));
  const typedPath = soupOf(TOKENS, 6);

  return {
    tokens: TOKENS,
    longest: 2 ** 20,
    parse: (typed) => [
      patterns.map((pattern) => pattern.matches(spelledPath(typed))),
      unlessRefused(() => treePath(typed)),
      unlessRefused(() => workspace.resolveEntry(typed)),
      workspace.resolve(typed),
    ],
    laws: {
      'the kernel agrees that an accepted path is inside': law(typedPath, (typed) => {
        const [real, entry] = [workspace.resolve, workspace.resolveEntry].map((resolve) =>
          unlessRefused(() => resolve.call(workspace, typed)),
        );
        for (let path of [real, entry && entry !== workspace.root ? dirname(entry) : undefined]) {
          while (path && !existsSync(path)) path = dirname(path);
          if (path) assert.ok(isInside(workspace.root, realpathSync.native(path)), `${path} is outside`);
        }
      }),
      'a path as results name it means the same file': law(typedPath, (typed) => {
        const real = unlessRefused(() => workspace.resolve(typed));
        if (real) assert.equal(workspace.resolve(workspace.display(real)), real);
      }),
      'no spelling gets past a pattern': law(soupOf(['folder/', './', '../', '//'], 6), (folder) =>
        assert.equal(patterns[0]?.matches(spelledPath(`${folder}/.env`)), true),
      ),
    },
  };
}
