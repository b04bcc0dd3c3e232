import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Makes one file of a program that has to start quickly, or inside a sandbox. */
export async function compile(source: URL, outfile: string): Promise<void> {
  await build({ entryPoints: [fileURLToPath(source)], outfile, bundle: true, platform: 'node', format: 'esm' });
}
