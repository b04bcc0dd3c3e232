import { cpSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { findProgram } from '../support/programs.ts';

/** A sandbox sees few of the host's folders, so the host's own copy goes where `npm install -g` would put it. */
export function install(on, program, ...companions) {
  const script = realpathSync(findProgram(program)!);
  const [modules, inside] = script.split(/(?<=\/node_modules)\//) as [string, string];
  const prefix = join(on.dataDir, 'workspaces/default/home/.local');
  if (mkdirSync(join(prefix, 'lib/node_modules', inside.split('/')[0]!), { recursive: true }) === undefined) return;
  for (const name of [inside.split('/')[0]!, ...companions])
    cpSync(join(modules, name), join(prefix, 'lib/node_modules', basename(name)), { recursive: true });
  mkdirSync(join(prefix, 'bin'), { recursive: true });
  symlinkSync(relative('bin', join('lib/node_modules', inside)), join(prefix, 'bin', program));
}
