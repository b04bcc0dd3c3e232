import { stripVTControlCharacters } from 'node:util';
import { errors } from 'playwright-core';
import { BerthError, messageOf } from '../../../protocol/errors.ts';

const NO_WAY_OUT = /ERR_(TUNNEL|PROXY|NAME_|INTERNET_|ADDRESS_UNREACHABLE)/;
const OBSTACLE = /element is not \w+|element is outside of the viewport|<.*intercepts pointer events/;

/** Without the name of the Playwright method, and without its log. */
export function firstLine(error: unknown): string {
  const [line = ''] = stripVTControlCharacters(messageOf(error)).split('\n', 1);
  return line
    .replace(/^\w+\.\w+: (Error: )?/, '')
    .slice(0, 500)
    .replace(/\.$/, '');
}

export function explainBrowserError(error: unknown): BerthError {
  if (error instanceof BerthError) return error;
  const cause = firstLine(error);
  if (error instanceof errors.TimeoutError) {
    const obstacle = OBSTACLE.exec(stripVTControlCharacters(error.message))?.[0].slice(0, 400);
    return new BerthError(
      'E_TIMEOUT',
      `${cause}${obstacle ? `: ${obstacle}` : ''}. browser_snapshot shows the page now.`,
    );
  }
  if (cause.includes('net::')) {
    const next = NO_WAY_OUT.test(cause)
      ? "The host may not exist, or the workspace's network mode may refuse it; workspace_info shows the mode."
      : 'Check the address, and that its server is running.';
    return new BerthError('E_UPSTREAM', `The page did not load: ${cause}. ${next}`);
  }
  if (/crashed|has been closed/i.test(cause)) {
    return new BerthError(
      'E_BROWSER_UNAVAILABLE',
      `${cause}. It may have run out of memory; browser_open starts anew.`,
    );
  }
  return new BerthError('E_INVALID_ARGUMENT', `${cause}. browser_snapshot shows the page now.`);
}
