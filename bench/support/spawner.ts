import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { SelfTimed } from './timing.ts';

const SPAWNER = `const { spawn } = require('node:child_process');
process.on('message', ({ program, args, cwd }) => {
  const start = performance.now();
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  child.on('close', (exitCode) => process.send({ exitCode, output, elapsed: performance.now() - start }));
});`;

export type Spawn = (program: string, args: string[], cwd?: string) => Promise<SelfTimed & { output: string }>;

/** A spawn costs more the larger its parent is. The floors therefore start from a bare Node, which also times them. */
export async function withSpawner<Result>(use: (spawnDirectly: Spawn) => Promise<Result>): Promise<Result> {
  const spawner = spawn(process.execPath, ['-e', SPAWNER], { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  try {
    return await use(async (program, args, cwd) => {
      spawner.send({ program, args, cwd });
      const [{ exitCode, output, elapsed }] = await once(spawner, 'message');
      if (exitCode !== 0) throw new Error(`${program} failed: ${output.slice(-2000)}`);
      return Object.assign(new SelfTimed(elapsed), { output });
    });
  } finally {
    spawner.kill();
  }
}
