import type { Daemon } from './link.ts';

export interface Workspace extends Daemon {
  readonly name: string;
}
