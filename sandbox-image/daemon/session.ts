import { execFile } from 'node:child_process';
import { PROTOCOL_VERSION } from '../protocol/link.ts';
import type { sessionOperations } from '../protocol/session.ts';
import type { DaemonContext } from './context.ts';
import type { Handlers } from './handlers.ts';
import type { ProcessTable } from './processes/table.ts';

const PROGRAMS = [
  'node',
  'npm',
  'pnpm',
  'bun',
  'python3',
  'pip',
  'uv',
  'micromamba',
  'git',
  'gcc',
  'make',
  'go',
  'cargo',
  'java',
  'ruby',
  'php',
  'curl',
];
const VERSION_TIMEOUT_MS = 5000;

export function sessionHandlers(
  { paths, environment }: DaemonContext,
  processes: ProcessTable,
): Handlers<typeof sessionOperations> {
  // Asking for versions starts slow programs, so each answer is kept. A missing program is looked for again.
  const versions = new Map<string, string>();
  return {
    'session.configure': ({ env, fullAccess }) => {
      environment.configure(env);
      paths.fullAccess = fullAccess;
      // The login shell then runs beside the first command's checkpoint, not after it.
      setImmediate(() => environment.variables());
      return {
        protocolVersion: PROTOCOL_VERSION,
        runningProcesses: processes.runningCount(),
        keptProcesses: processes.keptCount(),
      };
    },
    'session.toolchains': async () => {
      const env = await environment.variables();
      await Promise.all(
        PROGRAMS.filter((program) => !versions.has(program)).map(async (program) => {
          const version = await versionOf(program, env);
          if (version) versions.set(program, version);
        }),
      );
      return { toolchains: Object.fromEntries([...versions].sort()) };
    },
  };
}

function versionOf(program: string, env: Record<string, string>): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(
      program,
      [program === 'go' ? 'version' : '--version'],
      { env, timeout: VERSION_TIMEOUT_MS },
      (error, stdout) => resolve(error ? undefined : /\d+\.\d+(\.\d+)?/.exec(stdout)?.[0]),
    );
  });
}
