import { isHTTPResponseError } from '@notionhq/client';
import { BerthError, type ErrorCode } from '../../../../sandbox-image/protocol/errors.ts';
import { NotSent } from './transport.ts';

export const HOW_TO_SHARE =
  'To share it, a person opens it in Notion, chooses ••• at the top right, then Connections, and adds the integration.';

/** `refused`: Notion did nothing, and would refuse again. `transient`: it did nothing, and a retry may succeed. */
export type FailureKind = 'refused' | 'transient' | 'unknown';

export class NotionFailure extends BerthError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly failureKind: FailureKind,
    /** Set when Notion asks for a pause. */
    readonly pauseMs?: number,
  ) {
    super(code, message);
  }
}

const CONFLICT = 409;
const SLOW_DOWN = [429, 529];
const LONGEST_QUOTE = 500;

export function explainFailure(error: unknown, connection: string): NotionFailure {
  if (error instanceof NotSent)
    return new NotionFailure('E_UPSTREAM', `Notion cannot be reached (${error.message}).`, 'transient');
  if (!isHTTPResponseError(error))
    return new NotionFailure('E_UPSTREAM', "Notion's answer did not arrive whole.", 'unknown');
  const { status, code, headers } = error;
  const quote = error.message.slice(0, LONGEST_QUOTE);
  if (SLOW_DOWN.includes(status)) {
    const seconds = Math.max(1, Number((headers as Record<string, string>)['retry-after']) || 1);
    const message = `Notion is limiting requests, and asks for a pause of ${seconds} s. Try again after that.`;
    return new NotionFailure('E_BUSY', message, 'transient', seconds * 1000);
  }
  if (status === CONFLICT)
    return new NotionFailure('E_CONFLICT', 'Notion could not save this beside another change. Try again.', 'transient');
  if (status >= 500) return new NotionFailure('E_UPSTREAM', `Notion failed (HTTP ${status}).`, 'unknown');
  const refusals: Record<string, [ErrorCode, string]> = {
    unauthorized: [
      'E_DENIED',
      `Notion does not accept the token of the connection "${connection}". Its member can copy the current one from the integration's settings in Notion, and set it again.`,
    ],
    restricted_resource: [
      'E_PERMISSION',
      `Notion does not let the connection "${connection}" do this: ${quote} Its capabilities are in the integration's settings in Notion.`,
    ],
    object_not_found: [
      'E_NOT_FOUND',
      `That page or database does not exist, or is not shared with the Notion connection "${connection}". ${HOW_TO_SHARE}`,
    ],
    validation_error: ['E_INVALID_ARGUMENT', `Notion refused: ${quote}`],
  };
  const [errorCode, message] = refusals[code] ?? ['E_UPSTREAM', `Notion refused (HTTP ${status}): ${quote}`];
  return new NotionFailure(errorCode, message, 'refused');
}

/**
 * For `catch`: gives undefined for an object that Notion does not show. Notion reports an id of another kind as
 * invalid.
 */
export function unlessHidden(error: unknown): undefined {
  if (error instanceof NotionFailure && ['E_NOT_FOUND', 'E_INVALID_ARGUMENT'].includes(error.code)) return undefined;
  throw error;
}
