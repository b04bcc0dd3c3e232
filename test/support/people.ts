import type { Page } from 'playwright-core';
import { createApi, type InputOf } from '../../client/api.ts';
import type { BerthEndpoint } from '../../server/app/declarations.ts';
import type { Role } from '../../server/kernel/identity/caller.ts';
import type { Agent } from './agent.ts';
import type { Berth } from './berth.ts';

export type TokenScope = InputOf<BerthEndpoint, 'POST', '/api/tokens'>['scope'];

/** What a person needs of a server, wherever it runs. */
export type Reachable = Pick<Berth, 'url' | 'api' | 'connect'>;

export const PASSWORD = 'a password for the tests';

export function postForm(url: string, fields: Record<string, string> | string[][], headers: object = {}) {
  return fetch(url, {
    method: 'POST',
    redirect: 'manual',
    headers: { origin: new URL(url).origin, ...headers },
    body: new URLSearchParams(fields as Record<string, string>),
  });
}

/** The `Cookie` header that a browser would send after this response. */
export function cookieFrom(response: Response) {
  return response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(';')[0])
    .join('; ');
}

/** A member who is signed in, and has an agent connected with a token of their own. */
export class Person {
  id!: string;
  cookie!: string;
  token!: string;
  tokenId!: string;
  agent!: Agent;

  constructor(
    private readonly berth: Reachable,
    readonly name: string,
  ) {}

  /** What their browser sends from one of Berth's pages, for a request or a WebSocket. */
  get headers() {
    return { cookie: this.cookie, origin: this.berth.url };
  }

  /** Follows no redirect. A `URLSearchParams` body goes as a form, any other as JSON. */
  fetch(method: string, path: string, body?: unknown) {
    const isJson = body !== undefined && !(body instanceof URLSearchParams);
    return fetch(this.berth.url + path, {
      method,
      redirect: 'manual',
      headers: { ...this.headers, ...(isJson && { 'content-type': 'application/json' }) },
      body: isJson ? JSON.stringify(body) : (body as URLSearchParams | undefined),
    });
  }

  /** Calls the JSON API, and throws an error that has the reply's `code` and `status`. */
  readonly api = createApi<BerthEndpoint>(async ({ method, url, body }) => {
    const response = await this.fetch(method, url, body && JSON.parse(body));
    const reply: any = await response.json();
    if (response.ok) return reply;
    throw Object.assign(new Error(`${reply.code}: ${reply.message}`), { code: reply.code, status: response.status });
  });

  /** Another agent of theirs, with a token of this scope. */
  async connect(scope: TokenScope = {}, name = 'agent') {
    const { id, secret } = await this.api('POST', '/api/tokens', { name, scope });
    return { tokenId: id, token: secret, agent: await this.berth.connect(secret) };
  }

  /** Fills in the sign-in page that the browser is showing. */
  async signInOn(page: Page) {
    await page.getByLabel('Name or email').fill(this.name);
    await page.getByLabel('Password').fill(PASSWORD);
    await page.getByRole('button', { name: 'Sign in', exact: true }).click();
  }
}

/** Goes the way a real member does: an invitation, a password, a token. The name `owner` gives the built-in owner. */
export async function addPerson(berth: Reachable, name: string, role: Role = 'member') {
  const invitation =
    name === 'owner'
      ? await berth.api('POST', '/api/members/:member/invitation', { member: 'owner' })
      : (await berth.api('POST', '/api/members', { name, role })).invitation;
  const person = new Person(berth, name);
  person.cookie = cookieFrom(await postForm(berth.url + new URL(invitation.url).pathname, { password: PASSWORD }));
  person.id = (await person.api('GET', '/api/session')).member.id;
  return Object.assign(person, await person.connect());
}
