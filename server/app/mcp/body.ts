import type { FastifyInstance } from 'fastify';
import { holdsTooManyValues, MAX_JSON_VALUES } from '../../../sandbox-image/protocol/json.ts';
import { HttpError } from '../../lib/http-error.ts';

/** JSON only, and refused before it is parsed if parsing it would hold up every other call. */
export function registerBodyParser(app: FastifyInstance): void {
  const parse = app.getDefaultJsonParser('error', 'error');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<string>('application/json', { parseAs: 'string' }, (request, body, done) => {
    if (!holdsTooManyValues(body)) return void parse(request, body, done);
    done(new HttpError(413, 'E_TOO_LARGE', `A request may hold ${MAX_JSON_VALUES} JSON values. Send it in parts.`));
  });
}
