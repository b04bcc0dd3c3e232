/** Runs work one piece at a time for each key, in the order that it was asked for. */
export class Mutex<Key = string> {
  private readonly last = new Map<Key, Promise<void>>();

  /** Starts `work` at once if the key is free. `work` must not ask for the same key again. */
  run<Result>(key: Key, work: () => Promise<Result>): Promise<Result> {
    const result = this.last.get(key)?.then(work) ?? work();
    const release = (): void => {
      if (this.last.get(key) === released) this.last.delete(key);
    };
    const released = result.then(release, release);
    this.last.set(key, released);
    return result;
  }

  /** Settles when the work that was asked for so far under this key is over. Undefined if there is none. */
  pending(key: Key): Promise<void> | undefined {
    return this.last.get(key);
  }

  async idle(): Promise<void> {
    await Promise.all(this.last.values());
  }
}
