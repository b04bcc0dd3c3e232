import type { Mask } from '../audit/summary.ts';

/** The masks that text passes through on its way to the audit log. */
export class Masks {
  private readonly masks: Mask[] = [];

  add(mask: Mask): void {
    this.masks.push(mask);
  }

  readonly apply: Mask = (text) => this.masks.reduce((masked, mask) => mask(masked), text);
}
