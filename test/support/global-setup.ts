import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { BUNDLE_CACHE, CALLED_TOOLS, PROJECT } from './paths.ts';
import { BerthServer } from './server.ts';

export default async function setUp() {
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: PROJECT, stdio: 'inherit' });
  mkdirSync(BUNDLE_CACHE, { recursive: true });
  writeFileSync(CALLED_TOOLS, '');
  // The first start fills the cache, before test files race to do so.
  const server = new BerthServer();
  await server.start();
  await server.dispose();
}
