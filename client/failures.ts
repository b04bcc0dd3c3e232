import type { IncomingMessage } from 'node:http';
import { BerthError, errnoOf } from '../sandbox-image/protocol/errors.ts';
import type { Access } from './saved-login.ts';

/** Berth itself gave no answer, so a change may or may not have been made. */
export class Unanswered extends BerthError {
  constructor(message: string, cause?: unknown) {
    super('E_UPSTREAM', message, { cause });
  }
}

export function isJson({ headers }: IncomingMessage): boolean {
  return headers['content-type']?.startsWith('application/json') === true;
}

export function unreachable(url: string, error: Error): BerthError {
  const code = errnoOf(error) ?? error.message;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const message = `The certificate of ${url} is not trusted (${code}). Check the address. For a private authority, name its file in NODE_EXTRA_CA_CERTS.`;
    return new BerthError('E_UPSTREAM', message);
  }
  if (/EPROTO|ERR_SSL/.test(code))
    return new BerthError('E_UPSTREAM', `${url} does not speak HTTPS under that name. Use the console's address.`);
  if (/ECONNRESET|EPIPE/.test(code))
    return new Unanswered(
      `The connection to ${url} broke. Check whether a change was made before repeating it.`,
      error,
    );
  return new Unanswered(`${url} cannot be reached (${code}). Check the address, and that Berth runs.`, error);
}

export function proxyFailure(url: string, status: number): BerthError {
  return new Unanswered(
    `The proxy at ${url} got no answer from Berth (${status}). Check that Berth runs. Long work may still be going on.`,
  );
}

/** Redirects are not followed, so that the credential goes nowhere else. */
export function notBerth(url: string, response?: IncomingMessage): BerthError {
  const location = response?.headers.location;
  const target = location && URL.canParse(location) ? ` It redirects to ${new URL(location).origin}.` : '';
  return new BerthError('E_UPSTREAM', `${url} is not a Berth server.${target} Use the address of its console.`);
}

export function notLetIn({ url, isLogin }: Access, refusal: BerthError): BerthError {
  const message = isLogin
    ? `Your login to ${url} has expired or was revoked. Run \`berth login ${url}\`.`
    : `${url} refused the API token, which may have expired or been revoked. ${refusal.message} \`berth token create --admin\` makes one.`;
  return new BerthError('E_DENIED', message);
}

export function versionAdvice(url: string, server: string, client: string): string {
  const isServerOlder = server.localeCompare(client, 'en', { numeric: true }) <= 0;
  if (server === client)
    return `${url} runs an earlier build of Berth ${server}, which lacks this. Ask its operator to upgrade it.`;
  const next = isServerOlder ? 'Ask its operator to upgrade it, or install' : 'Install';
  return `${url} runs Berth ${server}, and this client is ${client}. ${next} its own client: \`npm install --global ${url}/client.tgz\`.`;
}
