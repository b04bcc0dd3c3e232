/** A problem that the operator can fix. The command line prints its message as one line, with no stack. */
export class OperatorError extends Error {}
