import { BerthError, type ErrorCode } from '../../sandbox-image/protocol/errors.ts';

/** An error that knows its own HTTP status. */
export class HttpError extends BerthError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(code, message);
  }
}
