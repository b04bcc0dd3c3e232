import { BerthError, errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import { AddressGuard, AddressRefused } from '../../lib/network/address-guard.ts';
import { guardedFetch } from '../../lib/network/guarded-fetch.ts';
import { destinationOf, type HostPattern, hostPatterns } from '../../lib/network/hosts.ts';
import { systemNetwork } from '../../lib/network/system-network.ts';
import type { NotionComments } from '../notion/public.ts';
import type { Channel, HttpChannel } from './channels.ts';
import { formatFor, linkLabel } from './formats.ts';
import type { Queued } from './queue.ts';
import type { NoticesSettings } from './settings.ts';

const TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 1024 * 1024;
const PASSING_CODES = ['E_UPSTREAM', 'E_BUSY', 'E_CONFLICT'];
const HOW_TO_ALLOW = 'The operator can allow it in BERTH_NOTICE_PRIVATE_HOSTS.';

/** Why a notice did not arrive. It never holds the address, which is itself a secret. */
export interface Failure {
  problem: string;
  /** Whether a later attempt may succeed. */
  mayPass: boolean;
  /** The pause that the receiver asked for. */
  pauseMs?: number;
}

interface Dependencies {
  settings: NoticesSettings;
  notionComments: NotionComments;
}

/** Makes one attempt to deliver a notice. */
export class Sender {
  private readonly guard: AddressGuard;
  private readonly privateHosts: HostPattern[];

  constructor(private readonly deps: Dependencies) {
    this.guard = new AddressGuard(systemNetwork(deps.settings));
    this.privateHosts = hostPatterns(deps.settings.BERTH_NOTICE_PRIVATE_HOSTS);
  }

  /** Refuses an address when a member chooses it. It is checked again at each delivery, as it may since lead elsewhere. */
  async requireAllowed(url: URL): Promise<void> {
    const destination = destinationOf(url);
    const problem =
      (await this.guard.allowedAddresses(destination, this.privateHosts).then(
        () => undefined,
        (error) => failureOf(error, url).problem,
      )) ?? this.plainHttpProblem(url);
    if (problem) throw new BerthError('E_INVALID_ARGUMENT', `${problem} Nothing was changed.`);
  }

  async toMember(member: Member, channel: Channel, notice: Queued, signal: AbortSignal): Promise<Failure | undefined> {
    if (channel.type !== 'notion') return this.post(channel, notice, signal);
    const { title, detail, link } = notice;
    const spans = [
      { text: title },
      ...(detail ? [{ text: '\n' }, { text: detail, isCode: true }] : []),
      ...(link ? [{ text: '\n' }, { text: linkLabel(notice), link }] : []),
    ];
    try {
      await this.deps.notionComments.add(member, channel, spans, signal);
      return undefined;
    } catch (error) {
      if (!(error instanceof BerthError)) throw error;
      return { problem: error.message, mayPass: PASSING_CODES.includes(error.code) };
    }
  }

  /** The operator chose this address, so it passes no guard. */
  async toServerWebhook(notice: Queued, signal: AbortSignal): Promise<Failure | undefined> {
    const { BERTH_WEBHOOK_URL: url, BERTH_WEBHOOK_FORMAT: format, BERTH_WEBHOOK_TOKEN: token } = this.deps.settings;
    if (!url) return { problem: 'No channel was set.', mayPass: false };
    const type = format ?? (new URL(url).hostname.includes('ntfy') ? 'ntfy' : 'slack');
    const request = { method: 'POST', ...formatFor({ type, url, token }, notice), redirect: 'manual' } as const;
    const ending = new AbortController();
    const timer = setTimeout(() => ending.abort(), TIMEOUT_MS);
    try {
      const response = await fetch(url, { ...request, signal: AbortSignal.any([signal, ending.signal]) });
      await response.body?.cancel();
      return failureIn(response.status, response.headers.get('retry-after'), "The server's webhook");
    } catch {
      return { problem: "The server's webhook did not answer.", mayPass: true };
    } finally {
      clearTimeout(timer);
    }
  }

  private async post(channel: HttpChannel, notice: Queued, signal: AbortSignal): Promise<Failure | undefined> {
    const url = new URL(channel.url);
    const problem = this.plainHttpProblem(url);
    if (problem) return { problem, mayPass: false };
    const limits = { privateHosts: this.privateHosts, timeoutMs: TIMEOUT_MS, maxBytes: MAX_REPLY_BYTES, signal };
    return guardedFetch(this.guard, url, { ...limits, ...formatFor(channel, notice) }).then(
      ({ status, headers }) => failureIn(status, headers['retry-after'], url.host),
      (error) => failureOf(error, url),
    );
  }

  private plainHttpProblem(url: URL): string | undefined {
    if (url.protocol === 'https:' || this.privateHosts.some((each) => each.matches(destinationOf(url))))
      return undefined;
    return `${url.host} is named without HTTPS. ${HOW_TO_ALLOW}`;
  }
}

function failureOf(error: unknown, { host }: URL): Failure {
  if (error instanceof AddressRefused)
    return { problem: `${host} has no public address. ${HOW_TO_ALLOW}`, mayPass: false };
  return { problem: `${host} cannot be reached (${errnoOf(error) ?? 'no answer'}).`, mayPass: true };
}

function failureIn(status: number, retryAfter: string | null | undefined, who: string): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const mayPass = status === 408 || status === 429 || status >= 500;
  return {
    problem: `${who} answered with status ${status}.`,
    mayPass,
    pauseMs: Number(retryAfter) * 1000 || undefined,
  };
}
