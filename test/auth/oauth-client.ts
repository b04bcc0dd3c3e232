import { createHash, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { OFFERED_GROUPS } from '../../server/features/oauth/pages.ts';
import type { Berth } from '../support/berth.ts';
import { cookieFrom, type Person, postForm } from '../support/people.ts';

export const ALLOW_ALL = [
  ['decision', 'allow'],
  ['reach', 'all'],
  ['access', 'full'],
  ...OFFERED_GROUPS.map((group) => ['group', group]),
];

export function register({ url }: Berth, metadata: object) {
  return fetch(`${url}/oauth/register`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(metadata),
  });
}

export function ping({ url }: Berth, token: string, headers = {}) {
  return fetch(`${url}/mcp`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }),
  });
}

/** Stands in for the passing of time, by moving stored times back. */
export function changeDatabase({ dataDir }: Berth, sql: string, ...values: unknown[]) {
  const database = new Sqlite(join(dataDir, 'berth.db'));
  try {
    return database.prepare(sql).run(...values).changes;
  } finally {
    database.close();
  }
}

/** A client that goes through the flow request by request. No redirect to the client is ever followed. */
export class OauthClient {
  readonly verifier = randomBytes(32).toString('base64url');

  constructor(
    private readonly berth: Berth,
    readonly id: string,
    readonly redirectUri: string,
    readonly secret?: string,
  ) {}

  static async register(berth: Berth, metadata: object = {}, redirectUri = 'https://client.example.test/callback') {
    const defaults = { client_name: 'Test client', redirect_uris: [redirectUri], token_endpoint_auth_method: 'none' };
    const response = await register(berth, { ...defaults, ...metadata });
    const registered: any = await response.json();
    if (response.status !== 201) throw new Error(JSON.stringify(registered));
    return new OauthClient(berth, registered.client_id, redirectUri, registered.client_secret);
  }

  authorizationUrl(fields: Record<string, string> = {}) {
    return `${this.berth.url}/oauth/authorize?${new URLSearchParams({
      client_id: this.id,
      redirect_uri: this.redirectUri,
      response_type: 'code',
      state: 'the state',
      code_challenge: createHash('sha256').update(this.verifier).digest('base64url'),
      code_challenge_method: 'S256',
      ...fields,
    })}`;
  }

  start(fields?: Record<string, string>) {
    return fetch(this.authorizationUrl(fields), { redirect: 'manual' });
  }

  /** The address at which the member's browser is sent back to the client. */
  async authorize(person: Person, fields?: Record<string, string>, form = ALLOW_ALL) {
    const started = await this.start(fields);
    const cookie = `${person.cookie}; ${cookieFrom(started)}`;
    const decided = await postForm(await this.onServer(started), form, { cookie });
    const resumed = await fetch(await this.onServer(decided), { redirect: 'manual', headers: { cookie } });
    if (resumed.status !== 303) throw new Error(`${resumed.status} ${await resumed.text()}`);
    return new URL(resumed.headers.get('location')!);
  }

  async token(fields: Record<string, string>, headers = {}, path = '/oauth/token') {
    const body = new URLSearchParams({ client_id: this.id, ...fields });
    const response = await fetch(this.berth.url + path, { method: 'POST', body, headers });
    return { status: response.status, ...JSON.parse((await response.text()) || '{}') };
  }

  exchange(callback: URL, fields = {}, headers = {}) {
    const code = callback.searchParams.get('code')!;
    const proof = { code, code_verifier: this.verifier, redirect_uri: this.redirectUri };
    return this.token({ grant_type: 'authorization_code', ...proof, ...fields }, headers);
  }

  refresh(refresh_token: string, fields = {}, headers = {}) {
    return this.token({ grant_type: 'refresh_token', refresh_token, ...fields }, headers);
  }

  async connect(person: Person, form = ALLOW_ALL) {
    return this.exchange(await this.authorize(person, {}, form));
  }

  private async onServer(response: Response) {
    const location = response.headers.get('location') ?? '';
    const path = /^(?:https?:\/\/[^/]+)?(\/oauth\/(?:consent|authorize)\/.*)/.exec(location)?.[1];
    if (response.status !== 303 || !path) throw new Error(`${response.status} ${location} ${await response.text()}`);
    return this.berth.url + path;
  }
}
