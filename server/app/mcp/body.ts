import { errorCodes, type FastifyInstance, type FastifyRequest } from 'fastify';
import { MAX_JSON_VALUES } from '../../../sandbox-image/protocol/json.ts';
import { SpentBuffers } from '../../../sandbox-image/protocol/memory/spent-buffers.ts';
import { HttpError } from '../../lib/http-error.ts';
import { Mutex } from '../../lib/mutex.ts';
import { MB } from '../../lib/sizes.ts';
import { inThread } from '../../lib/thread.ts';
import { type ParsedBody, parseBody } from './parse-body.ts';

const QUICK_BYTES = 2 * MB;

/** JSON only. A large body is parsed in a thread, so that it holds up no other call. */
export function registerBodyParser(app: FastifyInstance): void {
  // One at a time, to bound memory.
  const mutex = new Mutex();
  // A large call leaves several times its size behind, as text.
  const spent = new SpentBuffers(48 * MB, 'full');

  async function parseLarge({ socket }: FastifyRequest, body: Buffer): Promise<ParsedBody> {
    spent.add(body);
    const options = { workerData: body, transferList: [body.buffer as ArrayBuffer] };
    const parsed = await mutex.run('body', () => inThread<ParsedBody>('parse-body', options)).catch(refuseDeepNesting);
    // The gate cuts the connection of a token that has ended meanwhile.
    if (socket.destroyed) throw new HttpError(400, 'E_CONFLICT', 'The connection ended before the request was read.');
    return parsed;
  }

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (request: FastifyRequest, body: Buffer) => {
    if (body.length === 0) throw new errorCodes.FST_ERR_CTP_EMPTY_JSON_BODY();
    const parsed = body.length <= QUICK_BYTES ? parseBody(body) : await parseLarge(request, body);
    if ('value' in parsed) return parsed.value;
    if (parsed.problem === 'invalid') throw new errorCodes.FST_ERR_CTP_INVALID_JSON_BODY();
    throw new HttpError(413, 'E_TOO_LARGE', `A request may hold ${MAX_JSON_VALUES} JSON values. Send it in parts.`);
  });
}

/** Handing a value from one thread to another takes stack for each of its levels. */
function refuseDeepNesting(error: unknown): never {
  if ((error as Error).name !== 'RangeError') throw error;
  throw new HttpError(413, 'E_TOO_LARGE', 'The request is nested thousands of levels deep. No call needs that.');
}
