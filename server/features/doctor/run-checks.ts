import { once } from 'node:events';
import type { Logger } from 'pino';
import { type Check, type Finding, failed, type Verdict } from '../../lib/check.ts';
import { explainError } from '../../lib/explain-error.ts';

const LIMIT_MS = 40_000;
const READ_THE_LOG = '`berth logs` has the details.';

/** One after another, so that a cause is listed before what follows from it. */
export async function runChecks(checks: Check[], log: Logger): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const check of checks) findings.push({ name: check.name, ...(await verdictOf(check, log)) });
  return findings;
}

async function verdictOf(check: Check, log: Logger): Promise<Verdict> {
  const signal = AbortSignal.timeout(LIMIT_MS);
  const tooLate = once(signal, 'abort').then(() => failed(`No answer in ${LIMIT_MS / 1000} s.`, READ_THE_LOG));
  try {
    return await Promise.race([tooLate, check.run(signal)]);
  } catch (error) {
    return failed(explainError(error, log).message, READ_THE_LOG);
  }
}
