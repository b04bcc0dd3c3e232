import type { LogPage } from '../../../protocol/browser.ts';
import { ResultBudget } from '../../result-budget.ts';

const KEPT = 1000;

/** The latest events, addressed by their number. Reading consumes nothing. */
export class EventLog<Event> {
  private readonly events: Event[] = [];
  private first = 0;

  add(event: Event): void {
    if (this.events.push(event) <= KEPT) return;
    this.events.shift();
    this.first++;
  }

  read(cursor: number, limit: number): LogPage<Event> {
    const start = Math.min(Math.max(cursor - this.first, 0), this.events.length);
    const budget = new ResultBudget();
    const events = this.events.slice(start, start + limit).filter((event) => budget.admits(event));
    const end = start + events.length;
    const dropped = Math.max(this.first - cursor, 0);
    return { events, cursor: this.first + end, dropped, truncated: end < this.events.length };
  }
}
