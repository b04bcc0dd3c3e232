import { configureAsRelease } from '../kubernetes/outside-server.ts';
import { Berth } from '../support/berth.ts';
import { Installation } from './installation.ts';

/** The server runs on this machine, with the chart's settings and account. That spares the guests half of their work. */
export class ServerOutside extends Installation {
  private readonly server = new Berth();

  protected async startServer() {
    await this.applyChart({ server: { nodeSelector: { node: 'none' } } });
    await configureAsRelease(this.server, this.kubectl, this.name);
    await this.server.start();
    this.port = Number(new URL(this.server.url).port);
    return this.server.token;
  }

  protected async logs() {
    return this.server.output;
  }

  restartServer(signal: 'SIGKILL' | 'SIGTERM') {
    return this.server.restart(signal);
  }

  async whileStopped(work: () => Promise<unknown>) {
    await this.server.stop();
    await work().finally(() => this.server.start());
  }

  async reach() {}

  async berth(...args: string[]) {
    const { exitCode, stdout, stderr } = await this.server.cli(...args);
    if (exitCode !== 0) throw new Error(`berth ${args.join(' ')} failed: ${stdout}${stderr}`);
    return stdout;
  }

  besideServer(...command: string[]) {
    return command;
  }

  async serverAddress() {
    return undefined;
  }

  override async dispose() {
    await super.dispose().finally(() => this.server.dispose());
  }
}
