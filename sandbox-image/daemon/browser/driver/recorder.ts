import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, ConsoleMessage, Request } from 'playwright-core';
import type { ConsoleEvent, NetworkEvent } from '../../../protocol/browser.ts';
import { fittingHead } from '../../result-budget.ts';
import { EventLog } from './event-log.ts';

const MOST_NEW_ERRORS = 8;
const QUIET_MS = 150;
const SETTLE_MS = 3000;

export function clip(text: string, length: number): string {
  const head = fittingHead(text, length);
  // Copied through a buffer: a slice would keep the whole text in memory.
  return head.length < text.length ? `${Buffer.from(head)}…` : text;
}

/** What a session's pages log and request, from before their first script runs. */
export class Recorder {
  readonly console = new EventLog<ConsoleEvent>();
  readonly network = new EventLog<NetworkEvent>();
  private readonly inFlight = new Map<Request, number>();
  private newErrors: string[] = [];
  private unlistedErrors = 0;

  constructor(context: BrowserContext) {
    context.on('console', (message) => this.onMessage(message));
    context.on('weberror', (thrown) => {
      const { stack, message } = thrown.error();
      this.log({ type: 'error', text: clip(`Uncaught ${stack?.includes(message) ? stack : message}`, 1500) });
    });
    context.on('request', (request) => {
      if (!/^(eventsource|media)$/.test(request.resourceType())) this.inFlight.set(request, Date.now());
    });
    context.on('response', (response) => this.logRequest(response.request(), { status: response.status() }));
    context.on('requestfinished', (request) => this.inFlight.delete(request));
    context.on('requestfailed', (request) => {
      this.inFlight.delete(request);
      this.logRequest(request, { failure: request.failure()?.errorText });
    });
  }

  takeNewErrors(): string[] {
    const rest = this.unlistedErrors > 0 ? [`and ${this.unlistedErrors} more, in browser_console`] : [];
    this.unlistedErrors = 0;
    return [...this.newErrors.splice(0), ...rest];
  }

  /** Waits, not for long, until no request that began after `since` is still under way. */
  async settle(since: number): Promise<void> {
    const deadline = Date.now() + SETTLE_MS;
    const isBusy = (): boolean => [...this.inFlight.values()].some((began) => began >= since);
    for (let wasBusy = true; Date.now() < deadline && (wasBusy || isBusy()); ) {
      wasBusy = isBusy();
      await sleep(QUIET_MS);
    }
  }

  private onMessage(message: ConsoleMessage): void {
    const { url, lineNumber } = message.location();
    // The browser asks for this by itself, so a missing one is no fault of the page.
    if (url.endsWith('/favicon.ico')) return;
    const source = url ? clip(url, 200) + (lineNumber ? `:${lineNumber + 1}` : '') : undefined;
    this.log({ type: message.type(), text: clip(message.text(), 1500), source });
  }

  private log(event: ConsoleEvent): void {
    this.console.add(event);
    if (event.type !== 'error') return;
    if (this.newErrors.length >= MOST_NEW_ERRORS) this.unlistedErrors++;
    else this.newErrors.push(clip(event.text, 400) + (event.source ? ` (${event.source})` : ''));
  }

  private logRequest(request: Request, outcome: Pick<NetworkEvent, 'status' | 'failure'>): void {
    const [method, url] = [clip(request.method(), 50), clip(request.url(), 500)];
    this.network.add({ method, url, type: request.resourceType(), ...outcome });
  }
}
