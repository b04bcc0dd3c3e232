import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { ASSETS } from '../sandbox-image/daemon/documents/assets.ts';
import { UNBUNDLED_PACKAGES } from '../server/runtimes/bundle-packages.ts';
import { buildConsole } from './build-console.ts';
import { buildIfChanged } from './build-stamp.ts';

const DAEMON_SOURCE = 'sandbox-image/daemon';
const PYTHON_SOURCE = join(DAEMON_SOURCE, 'python/kernel');
const DAEMON_INPUTS = [
  DAEMON_SOURCE,
  'sandbox-image/protocol',
  'package.json',
  'package-lock.json',
  'scripts/build.ts',
];
const ENTRY_SUFFIX = '.entry.ts';
const SERVER_ENTRIES = {
  main: 'server/main.ts',
  'diff-hunks': 'server/lib/diff/hunks.entry.ts',
  'history-store': 'server/features/history/store/history-store.entry.ts',
  'markdown-parser': 'server/features/notion/markdown/parser.entry.ts',
  'parse-body': 'server/app/mcp/parse-body.entry.ts',
  'patch-paths': 'server/features/files/patch-paths.entry.ts',
  pod: 'server/runtimes/kubernetes/in-pod/pod.entry.ts',
};

const shared: BuildOptions = {
  bundle: true,
  splitting: true,
  platform: 'node',
  // Its default build loads its parts in a way that no bundler can follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  format: 'esm',
  target: 'node20.19',
  logLevel: 'warning',
  // Bundled CommonJS libraries still call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  },
};

async function buildDaemon(outdir: string): Promise<void> {
  rmSync(outdir, { recursive: true, force: true });
  const entryPoints = readdirSync(DAEMON_SOURCE, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(ENTRY_SUFFIX))
    .map((file) => ({ in: join(DAEMON_SOURCE, file), out: basename(file, ENTRY_SUFFIX) }));
  await build({ ...shared, entryPoints, outdir, external: UNBUNDLED_PACKAGES });
  cpSync(join(DAEMON_SOURCE, 'system.sh'), join(outdir, 'system.sh'));
  for (const file of readdirSync(PYTHON_SOURCE).filter((name) => name.endsWith('.py')))
    cpSync(join(PYTHON_SOURCE, file), join(outdir, file));
  const hash = createHash('sha256').update(readFileSync('package.json'));
  for (const file of readdirSync(outdir).sort()) hash.update(readFileSync(join(outdir, file)));
  // The filter keeps Node from copying in a way that fails on a folder shared from macOS.
  for (const { name, source } of Object.values(ASSETS))
    cpSync(join('node_modules', source), join(outdir, name), { recursive: true, filter: () => true });
  writeFileSync(
    join(outdir, 'package.json'),
    JSON.stringify({ type: 'module', build: hash.digest('hex').slice(0, 16) }),
  );
}

const daemon = { outdir: 'dist/daemon', inputs: DAEMON_INPUTS, options: UNBUNDLED_PACKAGES };
rmSync('dist/server', { recursive: true, force: true });
await Promise.all([
  build({ ...shared, entryPoints: SERVER_ENTRIES, outdir: 'dist/server', packages: 'external' }),
  buildIfChanged(daemon, () => buildDaemon(daemon.outdir)),
  buildConsole(),
]);
