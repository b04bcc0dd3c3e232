/** Clients and tunnels give up at about 60 s, so no call waits longer than this. */
export const MAX_WAIT_MS = 45_000;

/** What a result holds by default, in its text and in its structured form alike. */
export const RESULT_CHARACTERS = 30_000;

/** The kernel's limit. Checked before a path is resolved, which can take time by the square of its length. */
export const MAX_PATH_BYTES = 4095;
