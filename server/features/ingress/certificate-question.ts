import type { FastifyInstance } from 'fastify';
import type { Addresses } from '../../kernel/addresses.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';

/**
 * Caddy asks here before it requests a certificate, so that strangers cannot use up the authority's rate limits with
 * made-up names.
 */
export function registerCertificateQuestion(app: FastifyInstance, addresses: Addresses): void {
  const config = { access: 'public', internal: true } as const;
  app.get<{ Querystring: { domain?: unknown } }>('/ingress/ask', { config }, async (request, reply) => {
    // A forwarded request is refused, because only Caddy's own arrives without `X-Forwarded-For`.
    if (request.headers['x-forwarded-for'] !== undefined) return reply.callNotFound();
    const domain = String(request.query.domain).toLowerCase();
    const isOwn = addresses.answersTo(domain) && !isLoopback(domain);
    const allowed = isOwn || (await app.inject({ url: '/previews/ask', query: { domain } })).statusCode === 200;
    return reply.code(allowed ? 200 : 404).send();
  });
}
