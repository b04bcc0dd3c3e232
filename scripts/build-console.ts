import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { InlineConfig } from 'vite';
import { NONCE_PLACEHOLDER } from '../server/features/console/nonce.ts';
import { buildIfChanged } from './build-stamp.ts';

const SOURCE = 'console';
const ASSETS = 'dist/console/assets';
const FONTS = ['@fontsource-variable/inter', '@fontsource-variable/jetbrains-mono'];
/** What the console is made from besides its own folder. Of the server it otherwise takes only types. */
const OTHER_INPUTS = ['client', 'package-lock.json', 'scripts/build-console.ts', 'server/features/console/nonce.ts'];

const VITE: InlineConfig = {
  root: SOURCE,
  configFile: false,
  base: '/console/',
  logLevel: 'warn',
  html: { cspNonce: NONCE_PLACEHOLDER },
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: 'LICENSES.md' },
    rolldownOptions: {
      // Skips the thousands of icons that are not used.
      experimental: { lazyBarrel: true },
      checks: { pluginTimings: false },
      // The libraries' "use client" is for frameworks that render on a server.
      onLog: (level, log, report) => log.code === 'MODULE_LEVEL_DIRECTIVE' || report(level, log),
    },
  },
};

export function buildConsole(): Promise<void> {
  return buildIfChanged({ outdir: 'dist/console', inputs: [SOURCE, ...OTHER_INPUTS] }, bundle);
}

async function bundle(): Promise<void> {
  // A test runner sets it to `test`, which would ship React's slow development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build(VITE);
  for (const name of readdirSync(ASSETS).filter((each) => /\.(js|css)$/.test(each)))
    writeFileSync(join(ASSETS, `${name}.gz`), gzipSync(readFileSync(join(ASSETS, name))));
  // Vite gathers the licences of code alone.
  for (const font of FONTS)
    appendFileSync(
      'dist/console/LICENSES.md',
      `\n## ${font}\n\n${readFileSync(`node_modules/${font}/LICENSE`, 'utf8')}`,
    );
}
