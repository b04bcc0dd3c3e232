import { type IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type Provider from 'oidc-provider';
import type { Core } from '../../app/kernel.ts';
import type { Clients } from './clients.ts';
import type { Records } from './records.ts';
import type { Resources } from './resources.ts';

export interface ProviderParts {
  core: Core;
  records: Records;
  clients: Clients;
  resources: Resources;
}

/** Loads the provider when it is first needed, and makes a new one when the public address changes. */
export class ProviderHost {
  private provider: Provider | undefined;

  constructor(private readonly parts: ProviderParts) {}

  async current(): Promise<Provider> {
    const { createProvider } = await import('./provider.ts');
    const issuer = this.parts.core.addresses.publicUrl;
    if (this.provider?.issuer !== issuer) this.provider = createProvider(issuer, this.parts);
    return this.provider;
  }

  /** Has the provider answer a copy of the request, which holds these parameters and names the public address. */
  async forward({ raw, method, url }: FastifyRequest, reply: FastifyReply, parameters: URLSearchParams): Promise<void> {
    const provider = await this.current();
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
        // Some clients send their expired access token with every request, a refresh too.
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
