import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import type { DriverCalls, DriverMessage, DriverRequest } from './messages.ts';

interface Running {
  child: ChildProcess;
  waiting: Map<number, { resolve(output: never): void; reject(error: Error): void }>;
}

/** Playwright weighs more than the whole daemon, so it runs in a child that lives only while a session does. */
export class DriverProcess {
  private running: Running | undefined;
  private nextId = 0;

  constructor(private readonly bundleDir: string) {}

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  call<Name extends keyof DriverCalls>(
    name: Name,
    input: Parameters<DriverCalls[Name]>[0],
  ): ReturnType<DriverCalls[Name]> {
    this.running ??= this.start();
    const { child, waiting } = this.running;
    const request: DriverRequest = { id: this.nextId++, name, input };
    return new Promise((resolve, reject) => {
      waiting.set(request.id, { resolve, reject });
      child.send(request);
    }) as ReturnType<DriverCalls[Name]>;
  }

  private start(): Running {
    const child = fork(join(this.bundleDir, 'browser-driver.js'), {
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const running: Running = { child, waiting: new Map() };
    const retire = (): void => {
      if (this.running === running) this.running = undefined;
      if (child.connected) child.disconnect();
      const message =
        'The browser ended, perhaps for lack of memory, and its sessions with it. browser_open starts it again.';
      for (const { reject } of running.waiting.values()) reject(new BerthError('E_BROWSER_UNAVAILABLE', message));
    };
    child.on('error', retire).on('exit', retire);
    child.on('message', (message: DriverMessage) => {
      if (message === 'idle') return running.waiting.size === 0 && retire();
      const { id, output, error } = message;
      if (error) running.waiting.get(id)?.reject(new BerthError(error.code, error.message));
      else running.waiting.get(id)?.resolve(output as never);
      running.waiting.delete(id);
    });
    return running;
  }
}
