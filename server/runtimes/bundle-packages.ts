/** Packages of the daemon's that hold native code or read their own files, and so are copied beside it whole. */
export const UNBUNDLED_PACKAGES = ['koffi', 'node-pty', 'sharp', 'playwright-core'];
