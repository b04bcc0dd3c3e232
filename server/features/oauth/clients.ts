import { newId, newSecret } from '../../lib/ids.ts';
import { AddressGuard } from '../../lib/network/address-guard.ts';
import { hostPatterns } from '../../lib/network/hosts.ts';
import { systemNetwork } from '../../lib/network/system-network.ts';
import { DAY_MS, MINUTE_MS } from '../../lib/time.ts';
import { ClientDocuments, DocumentUnavailable } from './client-documents.ts';
import { clientMetadata, InvalidClient, parseMetadata, type StoredClient } from './client-metadata.ts';
import type { Records } from './records.ts';
import type { OauthSettings } from './settings.ts';

const UNAPPROVED_LIFETIME_MS = 30 * DAY_MS;
const DOCUMENT_FRESH_MS = 5 * MINUTE_MS;
/** How long the cached document is used while its host is down, so that a short outage signs nobody out. */
const DOCUMENT_STALE_MS = DAY_MS;

interface Dependencies {
  settings: OauthSettings;
}

export function isDocumentAddress(clientId: string): boolean {
  return /^https?:/i.test(clientId);
}

/** OAuth clients, registered or known by a metadata document. Only those that a member approved are kept for good. */
export class Clients {
  private readonly documents: ClientDocuments;

  constructor(
    { settings }: Dependencies,
    private readonly records: Records,
  ) {
    const guard = new AddressGuard(systemNetwork(settings));
    this.documents = new ClientDocuments(guard, hostPatterns(settings.BERTH_OAUTH_PRIVATE_HOSTS));
  }

  register(given: unknown): StoredClient {
    const { client_name, redirect_uris, token_endpoint_auth_method, jwks } = parseMetadata(clientMetadata, given);
    const method = token_endpoint_auth_method ?? 'client_secret_basic';
    if (method === 'private_key_jwt' && !jwks)
      throw new InvalidClient('Register private_key_jwt with jwks. For jwks_uri, use a client metadata document.');
    return this.save({
      client_id: newId('client'),
      client_name,
      redirect_uris,
      token_endpoint_auth_method: method,
      ...(method === 'private_key_jwt' && { jwks }),
      ...(method.startsWith('client_secret') && { client_secret: newSecret('secret'), client_secret_expires_at: 0 }),
    });
  }

  /**
   * Loads the client of an authorization request, the only request that may fetch a new document. Throws if it is
   * invalid.
   */
  async introduce(clientId: string): Promise<void> {
    if (await this.find(clientId)) return;
    if (!isDocumentAddress(clientId))
      throw new InvalidClient('This server does not know the client. Remove the connection there, and add it again.');
    this.save(await this.documents.client(clientId));
  }

  async find(clientId: string): Promise<StoredClient | undefined> {
    const known = this.records.find<StoredClient>('Client', clientId)?.payload;
    if (!known?.fetchedAt || Date.now() - known.fetchedAt < DOCUMENT_FRESH_MS) return known;
    try {
      return this.save(await this.documents.client(clientId));
    } catch (error) {
      if (!(error instanceof InvalidClient)) throw error;
      return error instanceof DocumentUnavailable && Date.now() - known.fetchedAt < DOCUMENT_STALE_MS
        ? known
        : undefined;
    }
  }

  approve(clientId: string): void {
    this.records.keep('Client', clientId);
  }

  private save(client: StoredClient): StoredClient {
    this.records.save('Client', client.client_id, client, UNAPPROVED_LIFETIME_MS);
    return client;
  }
}
