import { badCalls } from './calls/index.ts';
import { fairness } from './fairness/index.ts';
import { fullDisk } from './full-disk/index.ts';
import { fuzz } from './fuzz/index.ts';
import { hostileDaemon } from './hostile/index.ts';
import { kills } from './kills/index.ts';
import { limits } from './limits/index.ts';
import { prepared } from './prepared/index.ts';
import { soak } from './soak/index.ts';
import type { Scenario } from './support/run.ts';

export const SCENARIOS: Record<string, Scenario> = {
  soak,
  kills,
  prepared,
  'full-disk': fullDisk,
  'hostile-daemon': hostileDaemon,
  fuzz,
  'bad-calls': badCalls,
  limits,
  fairness,
};
