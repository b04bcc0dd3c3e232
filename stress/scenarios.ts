import { fullDisk } from './full-disk/index.ts';
import { hostileDaemon } from './hostile/index.ts';
import { kills } from './kills/index.ts';
import { soak } from './soak/index.ts';
import type { Scenario } from './support/run.ts';

export const SCENARIOS: Record<string, Scenario> = {
  soak,
  kills,
  'full-disk': fullDisk,
  'hostile-daemon': hostileDaemon,
};
