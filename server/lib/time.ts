export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function isoTime(milliseconds: number | null): string | null {
  return milliseconds === null ? null : new Date(milliseconds).toISOString();
}

/** Such as `2026-01-31T09:30:00Z`. */
export function toTheSecond(time: number | string): string {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}
