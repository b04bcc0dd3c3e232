import { createHash } from 'node:crypto';

/** Choices that follow from a seed. */
export class Random {
  private drawn = 0;

  constructor(private readonly seed: string) {}

  /** A sequence of its own, so that the order in which concurrent parts draw does not change what each gets. */
  fork(name: string | number): Random {
    return new Random(`${this.seed}/${name}`);
  }

  below(bound: number): number {
    return this.bytes(6).readUIntBE(0, 6) % bound;
  }

  chance(probability: number): boolean {
    return this.below(1e6) < probability * 1e6;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  word(): string {
    return this.bytes(6).toString('hex');
  }

  bytes(outputLength: number): Buffer {
    return createHash('shake256', { outputLength })
      .update(`${this.seed}:${this.drawn++}`)
      .digest();
  }
}
