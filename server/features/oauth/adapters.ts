import type { Adapter, AdapterPayload } from 'oidc-provider';
import { MINUTE_MS } from '../../lib/time.ts';
import type { ProviderParts, RequestKind } from './provider-host.ts';
import { SCOPE } from './resources.ts';

/**
 * A spent refresh token still works for this long, for racing refreshes and retries. A later use is treated as theft.
 */
const REFRESH_GRACE_MS = MINUTE_MS;

const nothing = async (): Promise<undefined> => undefined;

const STORES_NOTHING: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  consume: nothing,
  destroy: nothing,
  revokeByGrantId: nothing,
};

/** Stores a grant as a row of the tokens table, so that grants and tokens are listed and revoked in the same way. */
function grantAdapter({ deps: { tokens, audit, events }, records }: ProviderParts): Adapter {
  return {
    ...STORES_NOTHING,
    async find(id): Promise<AdapterPayload | undefined> {
      const { memberId, resource, clientId } = tokens.byId(id) ?? {};
      if (!resource || !clientId || !tokens.current(id)) return undefined;
      return { jti: id, accountId: memberId, clientId, resources: { [resource]: SCOPE } };
    },
    async destroy(id): Promise<void> {
      const grant = tokens.current(id);
      if (!grant) return;
      tokens.revoke(id);
      records.removeOfGrant(id);
      const detail = 'by its client, or because a spent code or refresh token was used again';
      audit.record({ event: 'grant.revoked', member: grant.member.name, token: grant.name, tokenId: id, detail });
      events.emit('access.changed');
    },
  };
}

function recordAdapter(model: string, { deps: { tokens }, records }: ProviderParts): Adapter {
  const isRefreshToken = model === 'RefreshToken';
  return {
    ...STORES_NOTHING,
    async upsert(id, payload, seconds): Promise<void> {
      const { grantId } = payload;
      records.save(model, id, { ...payload, jti: undefined }, seconds * 1000, grantId);
      if (isRefreshToken && grantId) tokens.setExpiry(grantId, Date.now() + seconds * 1000);
    },
    async find(id): Promise<AdapterPayload | undefined> {
      const record = records.find<AdapterPayload>(model, id);
      if (!record) return undefined;
      const { payload, consumedAt } = record;
      const consumed = consumedAt !== null && (!isRefreshToken || Date.now() - consumedAt > REFRESH_GRACE_MS);
      return { ...payload, jti: id, ...(consumed && { consumed }) };
    },
    consume: async (id) => records.consume(model, id),
    destroy: async (id) => records.remove(model, id),
  };
}

/** The provider allows a client one method, so a client with two is shown with the one that the request uses. */
function clientAdapter({ clients }: ProviderParts, requests: RequestKind): Adapter {
  return {
    ...STORES_NOTHING,
    async find(id): Promise<AdapterPayload | undefined> {
      const client = await clients.find(id);
      const isPublic = client?.assertionOptional && requests === 'unsigned';
      return (isPublic ? { ...client, token_endpoint_auth_method: 'none' } : client) as AdapterPayload | undefined;
    },
  };
}

/** Where the provider keeps each of its models. */
export function adapterFor(model: string, parts: ProviderParts, requests: RequestKind): Adapter {
  // The provider's sessions are not stored, so that Berth's own sessions decide who is signed in at each request.
  if (model === 'Session') return STORES_NOTHING;
  if (model === 'Client') return clientAdapter(parts, requests);
  return model === 'Grant' ? grantAdapter(parts) : recordAdapter(model, parts);
}
