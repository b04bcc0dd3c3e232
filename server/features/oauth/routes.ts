import type { FastifyInstance, FastifyRequest } from 'fastify';
import { field, fieldValues } from '../../kernel/http/forms.ts';
import { sendPage } from '../../kernel/http/page.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import { GRANT_TYPES, InvalidClient } from './client-metadata.ts';
import type { Clients } from './clients.ts';
import { PATHS } from './metadata.ts';
import { CORS_HEADERS, openRoute } from './open-route.ts';
import { failurePage } from './pages.ts';
import type { ProviderHost } from './provider-host.ts';
import { type Resources, SCOPE } from './resources.ts';

const BODY_BYTES = 16 * 1024;
const CLIENT_FIELDS = ['client_id', 'client_secret', 'client_assertion', 'client_assertion_type'];

/** Only these fields reach the provider. Clients add others, such as `nonce`, that it would refuse outside OpenID. */
const FIELDS = {
  authorization: [
    'client_id',
    'redirect_uri',
    'response_type',
    'state',
    'code_challenge',
    'code_challenge_method',
    'resource',
  ],
  token: [...CLIENT_FIELDS, 'grant_type', 'code', 'code_verifier', 'redirect_uri', 'refresh_token', 'resource'],
  revocation: [...CLIENT_FIELDS, 'token', 'token_type_hint'],
};

function perMinute(max: number): { rateLimit: { max: number; timeWindow: number } } {
  return { rateLimit: { max, timeWindow: MINUTE_MS } };
}

function answerInOauthTerms(app: FastifyInstance): void {
  app.setErrorHandler((error: Error & { statusCode?: number }, request: FastifyRequest, reply) => {
    const status = error instanceof InvalidClient ? 400 : error.statusCode;
    if (!status || status >= 500) throw error;
    if (request.method === 'GET' || request.routeOptions.url?.startsWith(PATHS.consent))
      return sendPage(reply, failurePage(error.message), status);
    const general = status === 429 ? 'temporarily_unavailable' : 'invalid_request';
    const code = error instanceof InvalidClient ? error.oauthCode : general;
    return reply.code(status).send({ error: code, error_description: error.message });
  });
}

export function registerProtocolRoutes(
  app: FastifyInstance,
  host: ProviderHost,
  clients: Clients,
  resources: Resources,
): void {
  function pick(given: unknown, names: string[]): URLSearchParams {
    const picked = new URLSearchParams();
    for (const name of names) {
      const values = fieldValues(given, name).map((value) =>
        name === 'resource' ? resources.canonical(value) : value,
      );
      for (const value of new Set(values)) if (value) picked.append(name, value);
    }
    return picked;
  }

  answerInOauthTerms(app);
  const page = { config: { access: 'public', ...perMinute(120) }, exposeHeadRoute: false } as const;

  app.get(PATHS.authorization, page, async (request, reply) => {
    await clients.introduce(field(request.query, 'client_id'));
    const parameters = pick(request.query, FIELDS.authorization);
    if (parameters.getAll('resource').length > 1) throw new InvalidClient('The client may name only one resource.');
    parameters.set('scope', SCOPE);
    return host.forward(request, reply, parameters);
  });
  app.get(`${PATHS.authorization}/:uid`, page, (request, reply) => host.forward(request, reply, new URLSearchParams()));

  for (const name of ['token', 'revocation'] as const) {
    openRoute(app, {
      method: 'POST',
      url: PATHS[name],
      bodyLimit: BODY_BYTES,
      config: perMinute(600),
      handler(request, reply) {
        for (const [header, value] of Object.entries(CORS_HEADERS)) reply.raw.setHeader(header, value);
        return host.forward(request, reply, pick(request.body, FIELDS[name]));
      },
    });
  }

  openRoute(app, {
    method: 'POST',
    url: PATHS.registration,
    bodyLimit: BODY_BYTES,
    config: perMinute(30),
    handler: (request, reply) =>
      reply.code(201).send({
        ...clients.register(request.body),
        client_id_issued_at: Math.floor(Date.now() / 1000),
        grant_types: GRANT_TYPES,
        response_types: ['code'],
        scope: SCOPE,
      }),
  });
}
