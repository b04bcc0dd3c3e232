import type { Settings } from '../settings/settings.ts';

/** What the app gives to a feature's commands. */
export interface CommandContext<Own extends Settings = Settings> {
  /** Reads the settings, and throws if one is wrong. */
  settings(): Own;
  /** The newest version of the database that this program knows. */
  schemaVersion: number;
}
