import { type IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type Provider from 'oidc-provider';
import type { Logger } from 'pino';
import type { Addresses } from '../../kernel/addresses.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';
import type { Events } from '../../kernel/events.ts';
import type { Members } from '../../kernel/identity/members.ts';
import type { Tokens } from '../../kernel/identity/tokens.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import type { Clients } from './clients.ts';
import type { Records } from './records.ts';
import type { Resources } from './resources.ts';

interface Dependencies {
  log: Logger;
  keyValues: KeyValueStore;
  audit: AuditLog;
  addresses: Addresses;
  members: Members;
  tokens: Tokens;
  events: Events;
}

export interface ProviderParts {
  deps: Dependencies;
  records: Records;
  clients: Clients;
  resources: Resources;
}

/** Whether a request carries a client assertion. Each kind has a provider of its own, on the same records. */
export type RequestKind = 'signed' | 'unsigned';

/** Loads a provider when it is first needed, and makes a new one when the public address changes. */
export class ProviderHost {
  private readonly providers = new Map<RequestKind, Provider>();

  constructor(private readonly parts: ProviderParts) {}

  async current(requests: RequestKind = 'unsigned'): Promise<Provider> {
    const { createProvider } = await import('./provider.ts');
    const issuer = this.parts.deps.addresses.publicUrl;
    const known = this.providers.get(requests);
    const provider = known?.issuer === issuer ? known : createProvider(issuer, this.parts, requests);
    this.providers.set(requests, provider);
    return provider;
  }

  /** Has the provider answer a copy of the request, which holds these parameters and names the public address. */
  async forward({ raw, method, url }: FastifyRequest, reply: FastifyReply, parameters: URLSearchParams): Promise<void> {
    const provider = await this.current(parameters.has('client_assertion') ? 'signed' : 'unsigned');
    const { host, protocol } = new URL(provider.issuer);
    const { cookie, authorization } = raw.headers;
    const path = url.replace(/\/?(\?.*)?$/s, '');
    const copy = new IncomingMessage(raw.socket);
    const headers: IncomingHttpHeaders = { host, 'x-forwarded-proto': protocol.slice(0, -1), cookie };
    if (method === 'POST') {
      const body = parameters.toString();
      Object.assign(headers, {
        accept: 'application/json',
        'content-type': 'application/x-www-form-urlencoded',
        'content-length': String(body.length),
        // Only Basic credentials are passed on, because some clients send their expired access token even with a
        // refresh.
        authorization: /^basic /i.test(authorization ?? '') ? authorization : undefined,
      });
      copy.push(body);
    }
    Object.assign(copy, { method, url: method === 'POST' ? path : `${path}?${parameters}`, headers, complete: true });
    copy.push(null);
    reply.hijack();
    await provider.callback()(copy, reply.raw);
  }
}
