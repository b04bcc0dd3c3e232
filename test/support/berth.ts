import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { auditFolder } from '../../server/kernel/audit/files.ts';
import { entriesNewestFirst } from '../../server/kernel/audit/read.ts';
import { Agent } from './agent.ts';
import { BerthServer, type ServerOptions } from './server.ts';

/** A server, the owner's agent connected to it, and its default workspace. */
export class Berth extends BerthServer {
  agent!: Agent;
  /** The default workspace's folder on the host. */
  readonly files = this.env.BERTH_WORKSPACE_DIR ?? join(this.dataDir, 'workspaces/default/files');

  async open() {
    mkdirSync(this.files, { recursive: true });
    await this.start();
    this.agent = await this.connect(this.token);
    return this;
  }

  connect(token: string, path = '/mcp') {
    return Agent.connect(this.url + path, token);
  }

  attempt: Agent['attempt'] = (name, args) => this.agent.attempt(name, args);
  call: Agent['call'] = (name, ...args) => this.agent.call(name, ...args);
  fail: Agent['fail'] = (name, args) => this.agent.fail(name, args);
  sh: Agent['sh'] = (command, args) => this.agent.sh(command, args);

  /** For a route that no endpoint declares, or for input that is malformed on purpose. */
  rawApi(method: string, url: string, body?: unknown): Promise<any> {
    return this.control.transport({ method, url, body: JSON.stringify(body) });
  }

  write(files: Record<string, string | Buffer>) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.files, path)), { recursive: true });
      writeFileSync(join(this.files, path), content);
    }
  }

  read(path: string) {
    return readFileSync(join(this.files, path), 'utf8');
  }

  /** Oldest first. */
  auditEntries() {
    return [...entriesNewestFirst(auditFolder(this.dataDir))].reverse();
  }
}

/** One Berth for a whole test file. Settings that are known only later go in `berth.env` from an earlier `beforeAll`, or in `prepare`. */
export function useBerth(options: ServerOptions = {}, prepare?: (berth: Berth) => unknown) {
  const berth = new Berth(options);
  beforeAll(async () => {
    await prepare?.(berth);
    await berth.open();
  });
  afterAll(() => berth.dispose());
  return berth;
}

/** A Berth for the current test alone, not yet started. */
export function ownBerth(options: ServerOptions = {}) {
  const berth = new Berth(options);
  onTestFinished(() => berth.dispose());
  return berth;
}
