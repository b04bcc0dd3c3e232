/** What the server and `pod.entry.ts` agree on. */

/** That program, in the server's image. */
export const POD_PROGRAM = ['node', '/app/dist/server/pod.js'];

/** A workspace's whole volume, which only set-up and jobs see. */
export const VOLUME = '/volume';
export const PARTS = ['files', 'home', 'state'] as const;

/** Set-up leaves `bundle`, `passwd` and `group` here. */
export const INSTALLED = '/installed';

/** The user and group of every pod. */
export const USER_ID = 1000;

/** Set-up's exit code when the network is not fenced. */
export const NOT_FENCED = 42;
