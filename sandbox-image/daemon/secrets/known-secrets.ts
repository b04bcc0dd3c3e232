import { formsOf, type Secret } from '../../protocol/masking.ts';
import { Automaton } from '../../protocol/secret-search/automaton.ts';
import { DrawnPieces } from '../../protocol/secret-search/drawn-pieces.ts';

/** A fixed set of secrets, with the indexes that all filters share. Each is built when it is first needed. */
export class KnownSecrets {
  private built: { automaton?: Automaton; pieces?: DrawnPieces } = {};
  private readonly unions = new WeakMap<KnownSecrets, KnownSecrets>();

  constructor(readonly secrets: Secret[]) {}

  /** It reads one character for each byte, so that a chunk may end anywhere and binary output stays as it is. */
  get automaton(): Automaton {
    this.built.automaton ??= new Automaton(
      formsOf(this.secrets).map(({ text, mask }) => ({ text: Buffer.from(text).toString('latin1'), mask })),
    );
    return this.built.automaton;
  }

  get pieces(): DrawnPieces {
    this.built.pieces ??= new DrawnPieces(this.secrets);
    return this.built.pieces;
  }

  /** These secrets and the earlier ones. */
  including(earlier: KnownSecrets): KnownSecrets {
    let union = this.unions.get(earlier);
    if (!union) {
      const values = new Set(this.secrets.map(({ value }) => value));
      const gone = earlier.secrets.filter(({ value }) => !values.has(value));
      union = gone.length === 0 ? this : new KnownSecrets([...this.secrets, ...gone]);
      this.unions.set(earlier, union);
    }
    return union;
  }
}
