/** A queue whose members can give up waiting. */
export class Turns {
  private last: Promise<void> = Promise.resolve();

  /** Resolves to the function that ends the turn, or to undefined if the turn did not come in time. */
  take(patienceMs: number, signal: AbortSignal): Promise<(() => void) | undefined> {
    const earlier = this.last;
    let end: () => void;
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.last = earlier.then(() => ended);
    return new Promise((resolve) => {
      const giveUp = (): void => {
        end();
        settle(undefined);
      };
      const settle = (result: (() => void) | undefined): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', giveUp);
        resolve(result);
      };
      const timer = setTimeout(giveUp, patienceMs);
      signal.addEventListener('abort', giveUp);
      if (signal.aborted) giveUp();
      void earlier.then(() => settle(end));
    });
  }
}
