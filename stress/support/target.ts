import { existsSync, readFileSync, rmSync } from 'node:fs';
import { sandboxPids } from '../../bench/support/memory.ts';
import { createApi } from '../../client/api.ts';
import type { BerthEndpoint } from '../../server/app/declarations.ts';
import { verifyChain } from '../../server/features/audit/chain.ts';
import { auditFolder } from '../../server/kernel/audit/files.ts';
import { logFiles } from '../../server/lib/log/log-file.ts';
import { runtimeFolder, workspacesFolder } from '../../server/runtimes/folders/layout.ts';
import { Berth } from '../../test/support/berth.ts';
import type { TokenScope } from '../../test/support/people.ts';
import { liveRecord } from '../../test/support/sandbox-record.ts';
import type { ServerOptions } from '../../test/support/server.ts';
import { Client } from './client.ts';
import { childrenOf, peakMemoryOf } from './processes.ts';
import type { Run } from './run.ts';

/** For the server, and for each daemon. */
const MEMORY_CAP_MB = 1024;
const WATCH_MS = 250;

/** The server under stress: sandboxed, with a folder of its own, and with no way out of its workspaces. */
export class Target extends Berth {
  peakMb = { server: 0, daemon: 0 };

  constructor(options: ServerOptions) {
    super({ ...options, env: { BERTH_NETWORK: 'none', BERTH_RATE_LIMIT: '1000000', ...options.env } });
  }

  get isRunning(): boolean {
    return this.process?.exitCode === null && this.process.signalCode === null;
  }

  client(workspace?: string, token: string = this.token): Promise<Client> {
    return Client.connect(`${this.url}/mcp${workspace ? `/${workspace}` : ''}`, token);
  }

  async newToken(name: string, scope: TokenScope = {}): Promise<string> {
    return (await this.operator('POST', '/api/tokens', { name, scope })).secret;
  }

  /** With no server there, the command line's client would open the data folder itself, and hide the crash. */
  readonly operator = createApi<BerthEndpoint>(async (request) => {
    if (!this.isRunning) throw new Error('The server is down');
    return this.control.transport(request);
  });

  /** Found through this server's own record of the sandbox, so never a process of anyone else's. */
  daemonOf(workspace: string): number | undefined {
    const record = liveRecord(runtimeFolder(this.dataDir, workspace));
    return record && childrenOf(record.pid)[0];
  }

  /** Ends a process that passes the cap, so that a leak cannot take the machine with it. */
  enforceMemoryCap(run: Run): void {
    const daemons = this.sandboxes().flatMap((pid) => childrenOf(pid).slice(0, 1));
    const server = this.isRunning ? [this.process?.pid as number] : [];
    for (const pid of [...server, ...daemons]) {
      const [kind, peak] = [server.includes(pid) ? 'server' : 'daemon', peakMemoryOf(pid)] as const;
      this.peakMb[kind] = Math.max(this.peakMb[kind], Math.round(peak));
      if (peak <= MEMORY_CAP_MB) continue;
      run.fault(`The ${kind} passed the cap of ${MEMORY_CAP_MB} MB, and was killed`);
      process.kill(pid, 'SIGKILL');
    }
  }

  /** For a run that is interrupted: sandboxes would outlive it. */
  abandon(): void {
    this.process?.kill('SIGKILL');
    for (const pid of this.sandboxes()) process.kill(pid, 'SIGKILL');
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }

  private sandboxes(): number[] {
    return existsSync(workspacesFolder(this.dataDir)) ? sandboxPids(this.dataDir) : [];
  }

  loggedErrors(): string[] {
    const { current, previous } = logFiles(this.dataDir);
    return [previous, current]
      .filter((file) => existsSync(file))
      .flatMap((file) => readFileSync(file, 'utf8').split('\n'))
      .filter((line) => /^\{"level":[56]0/.test(line));
  }
}

export interface TargetOptions extends ServerOptions {
  /** Errors in the log that the scenario causes on purpose. Any other is a fault. */
  expectedErrors?: RegExp;
}

/** Runs `use` against a new server, which must then still be up, with a sound audit log and no error in its own. */
export async function withTarget(
  run: Run,
  options: TargetOptions,
  use: (target: Target) => Promise<void>,
): Promise<void> {
  const target = new Target(options);
  const watch = setInterval(() => target.enforceMemoryCap(run), WATCH_MS);
  const abandon = (): void => target.abandon();
  process.once('exit', abandon);
  try {
    await target.open();
    await run.check('The run broke off', () => use(target));
    if (!target.isRunning) run.fault(`The server is down: ${target.output.slice(-1000)}`);
    for (const line of target.loggedErrors()) if (!options.expectedErrors?.test(line)) run.fault(`Logged: ${line}`);
    const { problems, entries } = await verifyChain(auditFolder(target.dataDir));
    for (const problem of problems) run.fault(`The audit log: ${problem}`);
    const { server, daemon } = target.peakMb;
    run.note(`Audit chain: ${entries} entries checked. Peak memory: server ${server} MB, a daemon ${daemon} MB.`);
  } finally {
    clearInterval(watch);
    process.off('exit', abandon);
    await target.dispose();
  }
}
