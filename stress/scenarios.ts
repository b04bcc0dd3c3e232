import { soak } from './soak/index.ts';
import type { Scenario } from './support/run.ts';

export const SCENARIOS: Record<string, Scenario> = { soak };
