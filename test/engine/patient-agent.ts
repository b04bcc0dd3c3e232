import { Agent, type Reply } from '../support/agent.ts';

/** On an emulated machine any call can outlast its wait. This agent collects the result, as a real one would. */
export class PatientAgent extends Agent {
  override async attempt(name: string, args: Record<string, unknown> = {}): Promise<Reply> {
    let reply = await super.attempt(name, args);
    const id = reply.data?.taskId;
    while (id && reply.data.status === 'running') reply = await super.attempt('task_result', { id });
    return id ? { ...reply, isError: reply.data.status !== 'done', data: reply.data.result ?? reply.data } : reply;
  }

  /** Starts a process, and waits for its port for as long as that takes. */
  async startUntil(command: string, wait: { wait_for_port: number; workspace?: string }) {
    let { data } = await this.call('start_background_process', { command, ...wait });
    while (data.status === 'running' && !data.ports?.includes(wait.wait_for_port)) {
      ({ data } = await this.call('read_process_output', { id: data.id, ...wait }));
    }
    return data;
  }

  override async sh(command: string, args: Record<string, unknown> = {}) {
    let { data, text } = await this.call('run_terminal_command', { command, ...args });
    const wait = { id: data.id, workspace: args.workspace, wait_ms: 40_000 };
    while (data.status === 'running') ({ data, text } = await this.call('read_process_output', wait));
    if (data.exitCode !== 0) throw new Error(`${command} did not succeed: ${text}`);
    return (data.stdout ?? data.output) as string;
  }
}
