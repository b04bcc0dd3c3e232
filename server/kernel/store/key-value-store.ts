import type { Database } from './database.ts';

/** Single values that an installation remembers. */
export class KeyValueStore {
  constructor(private readonly database: Database) {}

  get(name: string): string | undefined {
    return this.database.prepare<[string], string>('SELECT value FROM facts WHERE name = ?').pluck().get(name);
  }

  set(name: string, value: string): void {
    this.database.prepare('INSERT OR REPLACE INTO facts VALUES (?, ?)').run(name, value);
  }

  getOrCreate(name: string, make: () => string): string {
    const known = this.get(name);
    if (known !== undefined) return known;
    const value = make();
    this.set(name, value);
    return value;
  }
}
