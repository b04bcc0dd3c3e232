/** The kinds of frame in which a daemon sends a program's output. `exit` holds JSON, and comes last. */
export const OUTPUT_FRAME = { stdout: 1, stderr: 2, exit: 3 } as const;
