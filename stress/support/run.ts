import { messageOf } from '../../sandbox-image/protocol/errors.ts';
import { Random } from './random.ts';

export interface RunOptions {
  seed: number;
  /** The form that `npm test` runs. */
  short: boolean;
  /** Replaces the number of workspaces, rounds, cases or calls. */
  size?: number;
  minutes?: number;
  /** Runs only the cases whose name holds this. */
  only?: string;
}

export type Scenario = (run: Run) => Promise<void>;

const MOST_FAULTS = 100;

/** One run of a scenario: its seed, and what it has found. */
export class Run {
  readonly random: Random;
  readonly faults: string[] = [];

  constructor(
    readonly options: RunOptions,
    readonly note: (line: string) => void = () => {},
  ) {
    this.random = new Random(String(options.seed));
  }

  /** Further work would only repeat what has been found. */
  get isHopeless(): boolean {
    return this.faults.length >= MOST_FAULTS;
  }

  size(short: number, full: number): number {
    return this.options.size ?? (this.options.short ? short : full);
  }

  includes(name: string): boolean {
    return name.includes(this.options.only ?? '');
  }

  fault(description: string): void {
    if (this.isHopeless) return;
    this.faults.push(description.slice(0, 1500));
    this.note(`FAULT ${this.faults.at(-1)}`);
  }

  /** Whatever `work` throws is a fault, and the run goes on. */
  async check(subject: string, work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
      this.fault(`${subject}: ${messageOf(error)}${cause}`);
    }
  }
}

export class Tally {
  private readonly counts = new Map<string, number>();

  add(name: string): void {
    this.counts.set(name, this.of(name) + 1);
  }

  of(name: string): number {
    return this.counts.get(name) ?? 0;
  }

  toString(): string {
    return [...this.counts]
      .sort(([, a], [, b]) => b - a)
      .map(([name, count]) => `${name} ${count}`)
      .join(', ');
  }
}
