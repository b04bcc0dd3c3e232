import { z } from 'zod';
import { BerthError } from '../../sandbox-image/protocol/errors.ts';

const LONGEST_MESSAGE = 2000;

/** Input that its schema refused. `message` gives a program each field's path, and `explanation` is for a person. */
export class InvalidInput extends BerthError {
  readonly explanation: string;

  constructor(error: z.ZodError) {
    super('E_INVALID_ARGUMENT', z.prettifyError(error).slice(0, LONGEST_MESSAGE));
    this.explanation = [...new Set(error.issues.map(sentenceFor))].join('\n').slice(0, LONGEST_MESSAGE);
  }
}

/** Such as "git url" for `git_url`, and "root page id" for `rootPageId`. */
function labelOf(path: PropertyKey[]): string {
  const name = path.findLast((step) => typeof step === 'string') ?? 'input';
  return name.replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
}

/** It never repeats the value, which may be a secret. */
function sentenceFor(issue: z.core.$ZodIssue): string {
  const label = labelOf(issue.path);
  const wanted = /^(?:Invalid \w+: )?expected (.*?)(?:, received \w+)?\.?$/s.exec(issue.message)?.[1];
  if (issue.code === 'invalid_type' && issue.message.endsWith('received undefined')) return `Fill in the ${label}.`;
  if (issue.code === 'invalid_key' && issue.issues[0]) return sentenceFor({ ...issue.issues[0], path: ['name'] });
  if (wanted) return `Check the ${label}: use ${wanted}.`;
  if (issue.code === 'too_big') return `Check the ${label}: use at most ${amountOf(issue.maximum, issue.origin)}.`;
  if (issue.code !== 'too_small') return `Check the ${label}: ${issue.message.replace(/\.$/, '')}.`;
  if (issue.minimum === 1 && issue.origin !== 'number') return `Fill in the ${label}.`;
  return `Check the ${label}: use ${issue.inclusive ? 'at least' : 'more than'} ${amountOf(issue.minimum, issue.origin)}.`;
}

function amountOf(limit: number | bigint, origin: string): string {
  return limit.toLocaleString('en') + ({ string: ' characters', array: ' entries' }[origin] ?? '');
}
