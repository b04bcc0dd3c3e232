import { z } from 'zod';

export const finding = z.object({
  name: z.string(),
  status: z.enum(['ok', 'warning', 'failed', 'skipped']),
  detail: z.string(),
  /** What to do about a warning or a failure. */
  remedy: z.string().optional(),
});
export type Finding = z.output<typeof finding>;

export type Verdict =
  { status: 'ok' | 'skipped'; detail: string } | { status: 'warning' | 'failed'; detail: string; remedy: string };

/** One line of `berth doctor`. A feature lists its own in `Feature.checks`. A check that throws has failed. */
export interface Check {
  name: string;
  /** `signal` aborts when the check times out. */
  run(signal: AbortSignal): Promise<Verdict> | Verdict;
}

export const ok = (detail: string): Verdict => ({ status: 'ok', detail });
export const skipped = (detail: string): Verdict => ({ status: 'skipped', detail });
export const warning = (detail: string, remedy: string): Verdict => ({ status: 'warning', detail, remedy });
export const failed = (detail: string, remedy: string): Verdict => ({ status: 'failed', detail, remedy });
