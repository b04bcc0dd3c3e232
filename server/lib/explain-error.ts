import type { Logger } from 'pino';
import { BerthError, isDiskFull } from '../../sandbox-image/protocol/errors.ts';

/** What a client may be told of an error. Anything unforeseen may hold a path of the host, so it is only logged. */
export function explainError(error: unknown, log: Logger): BerthError {
  if (error instanceof BerthError) return error;
  log.error({ err: error }, 'A call failed unexpectedly');
  if (isDiskFull(error)) {
    return new BerthError('E_NO_SPACE', "The server's disk is full. Try again once the operator has made room.");
  }
  return new BerthError(
    'E_INTERNAL',
    "Berth failed unexpectedly. The operator can find the cause in the server's log.",
  );
}
