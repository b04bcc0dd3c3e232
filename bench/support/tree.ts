import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FILES_PER_FOLDER = 50;
const FOLDERS_PER_PACKAGE = 20;
const LINES_PER_FILE = 40;
export const NEEDLE = 'rareMarker';
export const NEEDLE_FILES = 20;

/** Source-like files of about 2 KB. `NEEDLE_FILES` of them hold `NEEDLE`, and those end in `.spec.ts`. */
export function makeTree(root: string, files: number): void {
  for (let file = 0; file < files; file++) {
    const number = Math.floor(file / FILES_PER_FOLDER);
    const folder = join(root, `package${Math.floor(number / FOLDERS_PER_PACKAGE)}`, `module${number}`);
    if (file % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    const lines = Array.from(
      { length: LINES_PER_FILE },
      (_, line) => `export const value${line} = compute(${file}, 'line ${line}');\n`,
    );
    const hasNeedle = file % (files / NEEDLE_FILES) === 0;
    if (hasNeedle) lines.push(`// ${NEEDLE}\n`);
    writeFileSync(join(folder, `file${file}${hasNeedle ? '.spec' : ''}.ts`), lines.join(''));
  }
}
