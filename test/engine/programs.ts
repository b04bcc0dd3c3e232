import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';

type Options = { env?: NodeJS.ProcessEnv; cwd?: string; input?: string | Buffer };

/** Runs a program to its end and gives its output. A failure throws with what it printed. */
export async function output(command: string[], { input, ...options }: Options = {}) {
  const running = promisify(execFile)(command[0]!, command.slice(1), { maxBuffer: 2 ** 28, ...options });
  running.child.stdin!.on('error', () => {}).end(input);
  try {
    return (await running).stdout.trim();
  } catch (error: any) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Runs a program in view, and gives its exit code. */
export async function show(command: string[], options: Options = {}): Promise<number> {
  const [code] = await once(spawn(command[0]!, command.slice(1), { stdio: 'inherit', ...options }), 'exit');
  return code ?? 1;
}

export const succeeds = (...command: string[]) =>
  spawnSync(command[0]!, command.slice(1), { stdio: 'ignore', timeout: 60_000 }).status === 0;

export const engineAnswers = () => Boolean(process.env.DOCKER_HOST) && succeeds('docker', 'version');

/** Compose is a plugin of the Docker client, or a program of its own. */
export const composeCommand = () =>
  succeeds('docker', 'compose', 'version') ? ['docker', 'compose'] : ['docker-compose'];
