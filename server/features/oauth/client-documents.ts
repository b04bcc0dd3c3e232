import { z } from 'zod';
import { type AddressGuard, AddressRefused } from '../../lib/network/address-guard.ts';
import { guardedFetch } from '../../lib/network/guarded-fetch.ts';
import type { HostPattern } from '../../lib/network/hosts.ts';
import { clientMetadata, InvalidClient, keySet, parseMetadata, type StoredClient } from './client-metadata.ts';

const LIMITS = { maxBytes: 32 * 1024, timeoutMs: 5000 };

const documentSchema = clientMetadata.extend({
  client_id: z.string(),
  token_endpoint_auth_method: z.enum(['none', 'private_key_jwt']).nullish(),
  token_endpoint_auth_methods_supported: z.array(z.string()).catch([]),
});

/** The document's host did not answer. The client itself may still be valid. */
export class DocumentUnavailable extends InvalidClient {}

/** Fetches what a client publishes about itself: from public addresses only, since any stranger can name the address. */
export class ClientDocuments {
  constructor(
    private readonly guard: AddressGuard,
    private readonly privateHosts: HostPattern[] = [],
  ) {}

  async client(clientId: string): Promise<StoredClient> {
    const document = parseMetadata(documentSchema, await this.json(clientId));
    const { client_id, client_name, redirect_uris, token_endpoint_auth_method: named } = document;
    if (client_id !== clientId) throw new InvalidClient("The client's metadata document names another client_id.");
    const methods = [named, ...document.token_endpoint_auth_methods_supported];
    const hasKeys = Boolean(document.jwks ?? document.jwks_uri);
    const signs = named === 'private_key_jwt' || (hasKeys && methods.includes('private_key_jwt'));
    const authentication = signs
      ? ({
          token_endpoint_auth_method: 'private_key_jwt',
          jwks: await this.keys(document),
          assertionOptional: methods.includes('none'),
        } as const)
      : ({ token_endpoint_auth_method: 'none' } as const);
    return { client_id, client_name, redirect_uris, ...authentication, fetchedAt: Date.now() };
  }

  /** Keys are fetched here, through the address guard, because the provider would connect to any address. */
  private async keys({
    jwks,
    jwks_uri,
  }: Pick<z.output<typeof clientMetadata>, 'jwks' | 'jwks_uri'>): Promise<StoredClient['jwks']> {
    if (jwks) return jwks;
    if (!jwks_uri) throw new InvalidClient('A client that uses private_key_jwt needs jwks or jwks_uri.');
    return parseMetadata(keySet, await this.json(jwks_uri));
  }

  private async json(address: string): Promise<unknown> {
    const url = URL.canParse(address) && address.length <= 2000 ? new URL(address) : undefined;
    if (url?.protocol !== 'https:' || url.pathname === '/' || url.username || url.password || url.hash)
      throw new InvalidClient("A client's document needs an https address with a path, and no fragment or password.");
    const options = {
      ...LIMITS,
      privateHosts: this.privateHosts,
      headers: { accept: 'application/json', 'user-agent': 'Berth' },
    };
    const { status, body } = await guardedFetch(this.guard, url, options).catch((error) => {
      if (error instanceof AddressRefused)
        throw new InvalidClient(
          `${url.hostname} has no public address. The operator can list it in BERTH_OAUTH_PRIVATE_HOSTS.`,
        );
      throw new DocumentUnavailable(`${url.host} did not send the client's document within 5 s and 32 KB. Try again.`);
    });
    const Failure = status >= 500 || status === 429 ? DocumentUnavailable : InvalidClient;
    if (status !== 200) throw new Failure(`${url.host} answered ${status} for the client's document, not 200.`);
    try {
      return JSON.parse(new TextDecoder().decode(body));
    } catch {
      throw new InvalidClient(`The client's document at ${url.host} is not JSON.`);
    }
  }
}
