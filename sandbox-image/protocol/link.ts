/** Raised only when an existing operation changes meaning. A new operation needs no new version. */
export const PROTOCOL_VERSION = 1;

/** A call is `POST /call/<name>` with JSON both ways. A stream is `POST /stream/<name>` with bytes both ways. */
export const CALL_PREFIX = '/call/';
export const STREAM_PREFIX = '/stream/';

/** Holds a stream's input on the request and its output on the response, as base64url JSON. */
export const STREAM_HEADER = 'berth-message';

export const MAX_REPLY_BYTES = 32 * 1024 * 1024;

/** Each stream has its own window, far below the session's, so that a few stalled readers hold up nobody else. */
const STREAM_WINDOW_BYTES = 4 * 1024 * 1024;
export const SESSION_WINDOW_BYTES = 1024 * 1024 * 1024;

export const SESSION_OPTIONS = {
  maxSessionMemory: 512,
  settings: { initialWindowSize: STREAM_WINDOW_BYTES, maxFrameSize: 256 * 1024, enablePush: false },
};

export function encodeHeader(message: unknown): string {
  return Buffer.from(JSON.stringify(message)).toString('base64url');
}

export function decodeHeader(header: unknown): unknown {
  return JSON.parse(Buffer.from(String(header), 'base64url').toString());
}
