import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { urlOf } from '../../../client/api.ts';
import { versionAdvice } from '../../../client/failures.ts';
import { Remote } from '../../../client/remote.ts';
import { forgetLogin, type SavedLogin, savedLogin, saveLogin, serverUrl } from '../../../client/saved-login.ts';
import { errnoOf, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import { print, progress } from '../../lib/cli/output.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { VERSION } from '../../lib/version.ts';
import type { LoginStart, LoginState } from './routes.ts';

const POLL_MS = 1000;

function deviceName(): string {
  const user = process.env.USER ?? process.env.USERNAME;
  const name = [user, hostname()].filter(Boolean).join('@');
  return name.replace(/[^\w.@ -]/g, '-').slice(0, 80) || 'unnamed';
}

export async function login(typedUrl: string): Promise<void> {
  const url = serverUrl(typedUrl);
  // Without retries, so that a mistyped address is reported at once.
  const version = await new Remote({ url }, []).serverVersion();
  if (version !== VERSION) progress({}, versionAdvice(url, version, VERSION));
  if (url.startsWith('http:') && !isLoopback(new URL(url).hostname))
    progress({}, `${url} is not HTTPS, so anyone on the way can read this login.`);

  const { transport } = new Remote({ url });
  const post = (path: string, body: object): Promise<unknown> =>
    transport({ method: 'POST', url: path, body: JSON.stringify(body) });
  const { code, secret } = (await post('/login', { device: deviceName() })) as LoginStart;
  progress({}, `Open ${url}/console/login and enter this code within ten minutes:\n\n  ${code}\n`);
  let state: LoginState;
  do {
    await delay(POLL_MS);
    state = (await post('/login/poll', { secret })) as LoginState;
  } while (state.status === 'waiting');
  if (state.status !== 'allowed') {
    const cause = state.status === 'denied' ? 'The login was refused in the console' : 'The code is no longer valid';
    throw new OperatorError(`${cause}. Run \`berth login ${url}\` for a new code.`);
  }

  const earlier = savedLogin();
  saveLogin({ url, token: state.token, id: state.id });
  if (earlier) await revoke(earlier);
  print({}, state, `Logged in to ${url} as ${state.member} (${state.role}), until ${state.expiresAt.slice(0, 10)}.`);
}

export async function logout(): Promise<void> {
  const saved = savedLogin();
  if (!saved) return print({}, undefined, 'You are not logged in.');
  await revoke(saved);
  forgetLogin();
  print({}, undefined, `Logged out of ${saved.url}.`);
}

async function revoke({ url, token, id }: SavedLogin): Promise<void> {
  const { transport } = new Remote({ url, token, isLogin: true }, []);
  await transport({ method: 'DELETE', url: urlOf('/api/tokens/:id', { id }) }).catch((error) => {
    // It had already ended.
    if (errnoOf(error) === 'E_DENIED') return;
    progress({}, `${messageOf(error)} The login is gone from this machine; revoke it in that console too.`);
  });
}
