import type { Agent } from '../support/agent.ts';

/** A workspace as one agent uses it. */
export class Checkout {
  constructor(
    readonly agent: Agent,
    readonly workspace: string,
  ) {}

  static async create(agent: Agent, name: string, git_url?: string) {
    await agent.call('create_workspace', { name, git_url });
    return new Checkout(agent, name);
  }

  sh(command: string) {
    return this.agent.sh(command, { workspace: this.workspace });
  }

  /** All that a command prints, which must fail. */
  async refused(command: string) {
    const { data } = await this.agent.call('run_terminal_command', { workspace: this.workspace, command });
    if (!data.exitCode) throw new Error(`${command} should have failed, but gave: ${data.stdout}${data.stderr}`);
    return data.stdout + data.stderr;
  }

  /** Commits a new file, and returns the commit's id. */
  async commit() {
    const name = crypto.randomUUID();
    return (await this.sh(`echo 1 > ${name} && git add ${name} && git commit -qm Change && git rev-parse HEAD`)).trim();
  }

  async open(input: { title: string; body?: string; base?: string; draft?: boolean; cwd?: string }) {
    return (await this.agent.call('open_pull_request', { workspace: this.workspace, ...input })).data;
  }

  read(input: { number?: number; offset?: number } = {}) {
    return this.agent.call('read_pull_request', { workspace: this.workspace, ...input });
  }

  fail(tool: string, input: object = {}) {
    return this.agent.fail(tool, { workspace: this.workspace, ...input });
  }
}
