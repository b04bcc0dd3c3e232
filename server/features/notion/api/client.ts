import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@notionhq/client';
import type { RequestParameters } from '@notionhq/client/build/src/Client.js';
import type { SupportedFetch } from '@notionhq/client/build/src/fetch-types.js';
import { explainFailure } from './failures.ts';
import type { Transport } from './transport.ts';

/** The caller that waits for the requests. */
export interface Watcher {
  signal: AbortSignal;
  progress(message: string): void;
  /** The longest that one request may wait between its retries, in total. */
  patienceMs: number;
}

export interface Account {
  /** The connection's name, as its user knows it. */
  label: string;
  token: string;
  rootPageId?: string;
}

const ANSWER_MS = 90_000;
const UPLOAD_ANSWER_MS = 600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const RETRY_PAUSES_MS = [250, 1000, 4000];
/** These POSTs are safe to repeat: they only read, or send a file that no page refers to yet. */
const REPEATABLE_POST = /^(search|data_sources\/[^/]+\/query|file_uploads(\/[^/]+\/send)?)$/;

function isRepeatable(method: string, path: string): boolean {
  return method.toLowerCase() === 'get' || REPEATABLE_POST.test(path);
}

/** The SDK for one call. It waits out rate limits, repeats only what is safe to, and throws `NotionFailure`. */
export class Notion extends Client {
  constructor(
    readonly transport: Transport,
    readonly account: Account,
    readonly watcher: Watcher,
  ) {
    super({
      auth: account.token,
      baseUrl: transport.baseUrl,
      fetch: fetchThrough(transport, watcher.signal),
      // The SDK's own retries are off, because it can neither cancel their pauses nor end a request that it has given
      // up on.
      retry: false,
      timeoutMs: LONGEST_TIMER_MS,
      logger: () => {},
    });
  }

  override async request<Body extends object>(parameters: RequestParameters): Promise<Body> {
    const { signal, progress, patienceMs } = this.watcher;
    const retryPauses = [...RETRY_PAUSES_MS];
    let pausedMs = 0;
    for (;;) {
      signal.throwIfAborted();
      try {
        return await super.request<Body>(parameters);
      } catch (error) {
        const failure = explainFailure(error, this.account.label);
        if (failure.failureKind === 'refused') throw failure;
        if (failure.failureKind === 'unknown' && !isRepeatable(parameters.method, parameters.path)) throw failure;
        const pauseMs = failure.pauseMs ?? retryPauses.shift();
        if (pauseMs === undefined || pausedMs + pauseMs > patienceMs) throw failure;
        pausedMs += pauseMs;
        if (failure.pauseMs) progress(`Notion is limiting requests. Going on in ${pauseMs / 1000} s.`);
        await sleep(pauseMs, undefined, { signal });
      }
    }
  }
}

function fetchThrough(transport: Transport, cancelled: AbortSignal): SupportedFetch {
  return async (address, { method = 'GET', headers, body } = {}) => {
    const url = new URL(address);
    const encoded = new Request(url, { method, headers, body });
    // A write in progress is never aborted, so that a cancelled call can say exactly how far it got.
    const mayCancel = isRepeatable(method, url.pathname.replace(/^.*?\/v1\//, ''));
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, body instanceof FormData ? UPLOAD_ANSWER_MS : ANSWER_MS);
    if (mayCancel) cancelled.addEventListener('abort', end);
    try {
      const response = await transport.send(url, {
        method,
        headers: Object.fromEntries(encoded.headers),
        body: body === undefined ? undefined : new Uint8Array(await encoded.arrayBuffer()),
        signal: ending.signal,
      });
      const answer = await text(response);
      const status = response.statusCode as number;
      return { ok: status < 300, status, headers: response.headers, text: async () => answer };
    } finally {
      clearTimeout(timer);
      cancelled.removeEventListener('abort', end);
    }
  };
}
