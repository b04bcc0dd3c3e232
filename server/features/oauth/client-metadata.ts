import { z } from 'zod';
import { isLoopback } from '../../lib/network/hostnames.ts';

export const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post', 'private_key_jwt'] as const;
export const GRANT_TYPES = ['authorization_code', 'refresh_token'];
export const SIGNING_ALGORITHMS = ['RS256', 'PS256', 'ES256'] as const;

/** Schemes that a browser handles itself, so that they cannot be an app's. */
const BROWSER_SCHEMES = /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|ftp|wss?):$/;

function isSafeRedirect(text: string): boolean {
  if (!URL.canParse(text) || /[#\s\p{Cc}]/u.test(text)) return false;
  const { protocol, hostname, username, password } = new URL(text);
  if (username || password) return false;
  return protocol === 'http:' ? isLoopback(hostname) : !BROWSER_SCHEMES.test(protocol);
}

/** Cleans a name that a stranger chose, so that it is safe on one line of a page, a table or a log. */
export function plainName(text: string): string {
  const visible = text.replace(/\s+/g, ' ').replace(/\p{C}/gu, '').trim();
  return [...visible].slice(0, 60).join('') || 'Unnamed client';
}

export const keySet = z.object({ keys: z.array(z.looseObject({ kty: z.string() })).max(20) });

/** All that Berth reads of a registration or a metadata document. Other fields are dropped, whatever they hold. */
export const clientMetadata = z.object({
  client_name: z.string().catch('').transform(plainName),
  redirect_uris: z
    .array(
      z.string().max(2000).refine(isSafeRedirect, {
        error:
          "expected an https address, an http one on loopback or an app's own scheme, with no fragment or password",
      }),
    )
    .min(1)
    .max(20),
  token_endpoint_auth_method: z.enum(AUTH_METHODS).nullish(),
  jwks: keySet.optional().catch(undefined),
  jwks_uri: z.string().max(2000).optional().catch(undefined),
});

export interface StoredClient {
  client_id: string;
  client_name: string;
  redirect_uris: string[];
  token_endpoint_auth_method: (typeof AUTH_METHODS)[number];
  client_secret?: string;
  client_secret_expires_at?: number;
  jwks?: z.output<typeof keySet>;
  /** The client has keys, and its document also allows it to send no assertion. */
  assertionOptional?: boolean;
  /** For a client that is known by its metadata document. */
  fetchedAt?: number;
}

/** An error in a client's metadata, worded for its developer or user. */
export class InvalidClient extends Error {
  constructor(
    message: string,
    readonly oauthCode: string = 'invalid_client_metadata',
  ) {
    super(message);
  }
}

export function parseMetadata<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path = [], message } = parsed.error.issues[0] ?? {};
  const code = path[0] === 'redirect_uris' ? 'invalid_redirect_uri' : undefined;
  throw new InvalidClient(`${path.join('.') || 'The metadata'}: ${message}`, code);
}
