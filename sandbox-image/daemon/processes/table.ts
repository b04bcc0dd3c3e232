import type { DaemonContext } from '../context.ts';

export class ProcessTable {
  constructor(readonly context: DaemonContext) {}

  runningCount(): number {
    return 0;
  }
}
