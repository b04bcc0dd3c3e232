import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { layerProblems } from './layers.ts';

const ROOTS = ['server', 'client'];

const sources = ROOTS.flatMap((root) =>
  readdirSync(root, { recursive: true, encoding: 'utf8' }).map((file) => join(root, file)),
).filter((file) => file.endsWith('.ts') && !/\/(node_modules|dist)\//.test(file));

const problems = layerProblems(new Map(sources.map((file) => [file, readFileSync(file, 'utf8')])));
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exit(1);
console.log(`The imports of ${sources.length} files keep to the layers.`);
