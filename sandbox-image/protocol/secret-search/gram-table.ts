/** A gram is this many characters in a row. */
export const GRAM = 4;

/** A gram as one number. Grams of ASCII characters all differ; others may collide, which can only mask more. */
export function gramAt(text: string, at: number): number {
  let gram = 0;
  for (let next = at; next < at + GRAM; next++) gram = (Math.imul(gram, 251) + text.charCodeAt(next)) | 0;
  return gram;
}

/** Maps 32-bit keys to small positive numbers, in 9 bytes a key. A `Map` of the largest secrets would take 200 MB. */
export class GramTable {
  private readonly keys: Int32Array;
  private readonly values: Uint16Array;

  constructor(mostKeys: number) {
    this.keys = new Int32Array(Math.ceil(mostKeys * 1.5) + 64);
    this.values = new Uint16Array(this.keys.length);
  }

  /** A key keeps its first value. */
  add(key: number, value: number): void {
    const slot = this.slotOf(key);
    this.keys[slot] = key;
    this.values[slot] ||= value;
  }

  /** Zero if the key is absent. */
  get(key: number): number {
    return this.values[this.slotOf(key)] as number;
  }

  private slotOf(key: number): number {
    const { keys, values } = this;
    let slot = (Math.imul(key ^ (key >>> 15), 0x9e3779b1) >>> 1) % keys.length;
    while (values[slot] !== 0 && keys[slot] !== key) slot = slot + 1 === keys.length ? 0 : slot + 1;
    return slot;
  }
}
