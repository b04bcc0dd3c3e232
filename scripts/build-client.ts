import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { version } from '../package.json';
import { buildIfChanged } from './build-stamp.ts';

const OUTDIR = 'dist/client';
const PACKAGE = join(OUTDIR, 'package');
const INPUTS = ['client', 'server', 'sandbox-image/protocol', 'scripts', 'package.json', 'package-lock.json'];
/** What the package's types refer to. */
const TYPED = ['client/index', 'client/berth', 'client/workspace', 'sandbox-image/protocol/errors'];
/** `ws` is quicker with these two native modules, and does without. */
const OPTIONAL = ['bufferutil', 'utf-8-validate'];

/** Leaves out the server: what a manifest loads, and the commands that need the data folder. */
const withoutServer: Plugin = {
  name: 'without-server',
  setup(bundler): void {
    bundler.onResolve({ filter: /^\./ }, ({ kind, importer, path }) => {
      const feature = /^.*[\\/]server[\\/]features[\\/][^\\/]+/.exec(importer)?.[0];
      if (kind !== 'dynamic-import' || !feature) return undefined;
      const manifest = join(feature, 'manifest.ts');
      const isServers = importer === manifest || readFileSync(manifest, 'utf8').includes('needsDataFolder');
      return isServers ? { path, external: true } : undefined;
    });
  },
};

async function bundle(): Promise<void> {
  const { metafile } = await build({
    entryPoints: { index: 'client/index.ts', berth: 'server/app/cli/client.entry.ts' },
    outdir: PACKAGE,
    bundle: true,
    splitting: true,
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
    logLevel: 'warning',
    metafile: true,
    external: OPTIONAL,
    plugins: [withoutServer],
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
  });
  const packages = new Set(
    Object.keys(metafile.inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const native = [...packages].filter((folder) => existsSync(join(folder, 'binding.gyp')));
  if (native.length > 0) throw new Error(`A command imports ${native.join(', ')}, which the client cannot hold.`);
  writeFileSync(join(PACKAGE, 'LICENSE'), ['.', ...packages].flatMap(licenceOf).join('\n\n'));
}

function licenceOf(folder: string): string[] {
  const file = ['LICENSE', 'LICENSE.md', 'license', 'LICENSE.txt'].map((name) => join(folder, name)).find(existsSync);
  const name = folder.split('node_modules/')[1];
  return file ? [`${name ? `Bundled: ${name}\n\n` : ''}${readFileSync(file, 'utf8').trim()}`] : [];
}

/** The compiler writes the endpoints' types out in full, so that the package needs neither the server nor zod. */
function writeTypes(): void {
  const emitted = resolve(OUTDIR, 'declarations');
  const project = join(OUTDIR, 'tsconfig.json');
  const compilerOptions = { noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true };
  writeFileSync(
    project,
    JSON.stringify({
      extends: resolve('tsconfig.json'),
      compilerOptions: { ...compilerOptions, rootDir: resolve('.'), outDir: emitted },
      include: [resolve('client/index.ts'), resolve('scripts/client-routes.ts')],
    }),
  );
  const compiler = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
  // Its status is not looked at: it also tries the server's own declarations, which need not be writable.
  const { stdout } = spawnSync(process.execPath, [compiler, '--project', project], { encoding: 'utf8' });
  const written = join(emitted, 'scripts/client-routes.d.ts');
  const routes = existsSync(written) && /const routes: (\{.*\});/s.exec(readFileSync(written, 'utf8'))?.[1];
  if (!routes || /\bimport\(|elided/.test(routes))
    throw new Error(`The routes' types were not written out.\n${stdout}`);
  for (const name of TYPED) cpSync(join(emitted, `${name}.d.ts`), join(PACKAGE, 'types', `${name}.d.ts`));
  writeFileSync(join(PACKAGE, 'types/client/routes.d.ts'), `export interface Routes ${routes}\n`);
  for (const path of [emitted, project]) rmSync(path, { recursive: true });
}

function pack(): void {
  const manifest = { ...JSON.parse(readFileSync('client/package.json', 'utf8')), version };
  writeFileSync(join(PACKAGE, 'package.json'), JSON.stringify(manifest, null, 2));
  const { status, stderr } = spawnSync('npm pack --silent --ignore-scripts --no-dry-run --pack-destination ..', {
    cwd: PACKAGE,
    shell: true,
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`The client could not be packed.\n${stderr}`);
  renameSync(join(OUTDIR, `${manifest.name}-${version}.tgz`), join(OUTDIR, `${manifest.name}.tgz`));
  rmSync(PACKAGE, { recursive: true });
}

await buildIfChanged({ outdir: OUTDIR, inputs: INPUTS }, async () => {
  rmSync(OUTDIR, { recursive: true, force: true });
  mkdirSync(PACKAGE, { recursive: true });
  await bundle();
  writeTypes();
  pack();
});
