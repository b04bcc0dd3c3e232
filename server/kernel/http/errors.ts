import type { FastifyError, FastifyInstance, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { BerthError, type ErrorCode } from '../../../sandbox-image/protocol/errors.ts';
import { explainError } from '../../lib/explain-error.ts';
import { HttpError } from '../../lib/http-error.ts';
import type { AuditLog } from '../audit/log.ts';
import type { Catalog } from '../calls/catalog.ts';
import { errorPage, explanationOf, wantsPage } from './explanation.ts';
import { sendPage } from './page.ts';

const STATUSES: Partial<Record<ErrorCode, number>> = {
  E_NOT_FOUND: 404,
  E_DENIED: 403,
  E_DISABLED: 403,
  E_PERMISSION: 403,
  E_EXISTS: 409,
  E_CONFLICT: 409,
  E_PRECONDITION_FAILED: 412,
  E_TOO_LARGE: 413,
  E_BUSY: 429,
  E_INTERNAL: 500,
  E_UPSTREAM: 502,
  E_WORKSPACE_UNAVAILABLE: 503,
  E_TIMEOUT: 504,
  E_NO_SPACE: 507,
};

const JSON_RPC_PARSE_ERROR = -32700;
const JSON_RPC_INVALID_REQUEST = -32600;

/** Refusals are logged one by one only up to this rate, because strangers can cause any number of them. */
const AUDITED_REFUSALS_PER_MINUTE = 300;

const LARGEST_DISCARDED_BYTES = 256 * 2 ** 20;

interface Dependencies {
  log: Logger;
  audit: AuditLog;
  catalog: Catalog;
}

function toHttpError(error: FastifyError, request: FastifyRequest, log: Logger): HttpError {
  if (error instanceof HttpError) return error;
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    const megabytes = request.routeOptions.bodyLimit / 2 ** 20;
    return new HttpError(
      413,
      'E_TOO_LARGE',
      `A request to this route may hold ${megabytes} MB. Send the content in parts.`,
    );
  }
  if (error.statusCode && error.statusCode < 500 && !(error instanceof BerthError)) {
    return new HttpError(
      error.statusCode,
      'E_INVALID_ARGUMENT',
      `${error.message}. Send valid JSON as application/json.`,
    );
  }
  const { code, message } = explainError(error, log);
  return new HttpError(STATUSES[code] ?? 400, code, message);
}

/**
 * Gives every failed request a reply that its reader can use: JSON-RPC on the MCP routes, a page for a browser, and
 * else coded JSON. A refused one also gets an audit entry.
 */
export function registerErrorReplies(app: FastifyInstance, { audit, log, catalog }: Dependencies): void {
  let refusals = 0;
  const summariseSurplus = (): void => {
    const surplus = refusals - AUDITED_REFUSALS_PER_MINUTE;
    if (surplus > 0) audit.record({ event: 'request.refused', detail: `${surplus} more in the last minute` });
    refusals = 0;
  };
  const minutes = setInterval(summariseSurplus, 60_000).unref();
  app.addHook('onClose', async () => {
    clearInterval(minutes);
    summariseSurplus();
  });

  app.setErrorHandler((error: FastifyError, request, reply) => {
    const failure = toHttpError(error, request, log);
    const { status, code, message, headers } = failure;
    const isMcp = request.routeOptions.config.access === 'agent';
    if ((isMcp || error instanceof HttpError) && ++refusals <= AUDITED_REFUSALS_PER_MINUTE) {
      audit.record({
        event: 'request.refused',
        member: (request.caller?.member ?? request.member)?.name,
        token: request.caller?.name,
        tokenId: request.caller?.id,
        address: request.ip,
        outcome: code,
        detail: `${status} ${request.method} ${request.routeOptions.url ?? ''}`,
      });
    }
    // The connection stays open for a client that is still sending, which would otherwise see a broken pipe and not the
    // reply.
    if (
      error.code === 'FST_ERR_CTP_BODY_TOO_LARGE' &&
      Number(request.headers['content-length']) <= LARGEST_DISCARDED_BYTES
    )
      reply.removeHeader('connection');
    reply.code(status).headers(headers).type('application/json');
    if (!isMcp) {
      const explanation = explanationOf(error instanceof BerthError ? error : failure, catalog);
      if (wantsPage(request)) return sendPage(reply, errorPage(request, status, explanation), status);
      return reply.send({ code, message, explanation: explanation === message ? undefined : explanation });
    }
    const rpcCode = error.code?.endsWith('_JSON_BODY') ? JSON_RPC_PARSE_ERROR : JSON_RPC_INVALID_REQUEST;
    return reply.send({
      jsonrpc: '2.0',
      id: null,
      error: { code: rpcCode, message: `${code}: ${message}`, data: { code } },
    });
  });

  app.setNotFoundHandler((request, reply) =>
    wantsPage(request)
      ? sendPage(reply, errorPage(request, 404, 'Check that the address is complete.'), 404)
      : reply.code(404).send({ code: 'E_NOT_FOUND', message: 'There is no such route. MCP clients connect to /mcp.' }),
  );
}
