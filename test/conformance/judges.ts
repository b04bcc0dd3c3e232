import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT } from '../support/paths.ts';

export const PACKAGES = ['@modelcontextprotocol/conformance@0.1.16', '@modelcontextprotocol/inspector@2.12.0'];
const LEAST_NODE = 24;

/** Installs the judges outside the project's own dependencies, since they need a newer Node than Berth does. */
export function installJudges(node: string, home: string) {
  const version = execFileSync(node, ['--version'], { encoding: 'utf8' }).trim();
  if (Number.parseInt(version.slice(1), 10) < LEAST_NODE) {
    throw new Error(`The judges need Node ${LEAST_NODE}, and ${node} is ${version}. Name a newer one with --node.`);
  }
  const PATH = `${dirname(node)}:${process.env.PATH}`;
  const folder = join(PROJECT, '.cache/conformance', PACKAGES.map((name) => name.split('/')[1]).join('_'));
  if (!existsSync(join(folder, 'package-lock.json'))) {
    mkdirSync(folder, { recursive: true });
    const args = ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', ...PACKAGES];
    execFileSync('npm', args, { env: { ...process.env, PATH }, stdio: 'inherit' });
  }
  return (program: string, ...args: string[]) =>
    new Promise<string>((resolve, reject) => {
      const options = { cwd: home, env: { PATH, HOME: home }, timeout: 120_000 };
      execFile(node, [join(folder, 'node_modules/.bin', program), ...args], options, (error, stdout, stderr) =>
        error ? reject(new Error(`${stdout.slice(-2000)}${stderr.slice(-2000)}`)) : resolve(stdout),
      );
    });
}
