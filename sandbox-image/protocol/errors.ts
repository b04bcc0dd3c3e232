export const ERROR_CODES = [
  'E_INVALID_ARGUMENT',
  'E_INVALID_PATH',
  'E_OUTSIDE_WORKSPACE',
  'E_PROTECTED_PATH',
  'E_NOT_FOUND',
  'E_EXISTS',
  'E_IS_DIRECTORY',
  'E_NOT_A_DIRECTORY',
  'E_NOT_A_FILE',
  'E_PERMISSION',
  'E_BINARY',
  'E_TOO_LARGE',
  'E_CONFLICT',
  'E_PRECONDITION_FAILED',
  'E_TIMEOUT',
  'E_SEARCH_TIMEOUT',
  'E_BUSY',
  'E_DENIED',
  'E_STALE_REF',
  'E_BROWSER_UNAVAILABLE',
  'E_PREVIEW_UNAVAILABLE',
  'E_UNSUPPORTED',
  'E_INTERNAL',
  'E_ENCODING',
  'E_NO_SPACE',
  'E_DISABLED',
  'E_WORKSPACE_UNAVAILABLE',
  'E_UPSTREAM',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** A failure that its reader can act on. The message names the cause and the next step, and no path of the host. */
export class BerthError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The code of a system error (`ENOENT`) or a library's error, if it has one. */
export function errnoOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** SQLite has a code of its own for the index of its journal, which it can only fail to grow for lack of room. */
export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', 'SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE'].includes(errnoOf(error) ?? '');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
