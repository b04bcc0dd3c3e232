import type { Logger } from 'pino';
import { BerthError, isDiskFull } from '../../sandbox-image/protocol/errors.ts';

/** The form of an error that a client may see. An unexpected error is only logged, because it may hold a host path. */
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
