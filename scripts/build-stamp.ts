import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

interface Target {
  outdir: string;
  /** The files and folders that it is made from. */
  inputs: string[];
  /** Any values from elsewhere that decide the result. */
  options?: unknown;
}

/** Runs `build` unless the target was built from the same inputs, since every start and test run builds. */
export async function buildIfChanged({ outdir, inputs, options }: Target, build: () => Promise<void>): Promise<void> {
  const hash = createHash('sha256').update(JSON.stringify({ options }));
  for (const file of inputs.flatMap(filesIn)) hash.update(`${file}\0`).update(readFileSync(file));
  const digest = hash.digest('hex');
  const stamp = join(outdir, 'inputs.sha256');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  await build();
  writeFileSync(stamp, digest);
}

function filesIn(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}
