import { createHmac } from 'node:crypto';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { decodeBasic, encodeBasic } from '../../lib/network/basic-auth.ts';
import type { BrokeredHost, Exchange, Swap } from '../broker/public.ts';
import type { Egress } from '../egress/public.ts';
import type { BrokeredSecret, SecretStore } from './store.ts';
import { type Brokering, originsOf } from './values.ts';

const PLACEHOLDER = /berth_placeholder_[0-9a-f]{32}/;
/**
 * A placeholder is swapped only where it is the whole credential. Text around it could make a host echo a part of the
 * value, which would not be recognised.
 */
const CREDENTIAL = new RegExp(`^(?:[\\w-]{1,24} +)?(?:[\\w-]{1,24}=)?("?)(${PLACEHOLDER.source})\\1$`);

/** It differs for each workspace, and stays the same when the value is replaced. */
export function placeholderOf({ seed }: BrokeredSecret, { id }: Workspace): string {
  return `berth_placeholder_${createHmac('sha256', seed).update(id).digest('hex').slice(0, 32)}`;
}

export function describeUse({ hosts, header }: Brokering): string {
  return `a placeholder, which becomes the real value in the ${header} header of requests to ${hosts.join(', ')}`;
}

interface Dependencies {
  store: SecretStore;
  egress: Egress;
}

export function brokeredHosts(deps: Dependencies, workspace: Workspace): BrokeredHost[] {
  const secrets = deps.store.brokeredIn(workspace);
  return [...new Set(secrets.flatMap(originsOf))].map((origin) => {
    const own = secrets.filter((secret) => originsOf(secret).includes(origin));
    const swaps = own.map((secret) => ({ value: secret.value, placeholder: placeholderOf(secret, workspace) }));
    return { origin, swaps, handle: (exchange) => forward(deps, exchange, own) };
  });
}

async function forward({ store, egress }: Dependencies, exchange: Exchange, secrets: BrokeredSecret[]): Promise<void> {
  const { workspace, origin } = exchange;
  const headers: Record<string, string> = {};
  const used: BrokeredSecret[] = [];
  for (const secret of secrets) {
    const name = secret.header.toLowerCase();
    const swap = { value: secret.value, placeholder: placeholderOf(secret, workspace) };
    const swapped = withValue(headers[name] ?? String(exchange.headers[name] ?? ''), swap);
    if (swapped === undefined) continue;
    headers[name] = swapped;
    used.push(secret);
  }
  if (used.length > 0) {
    const isCurrent = ({ seed }: BrokeredSecret): boolean =>
      store.brokeredIn(workspace).some((each) => each.seed === seed && originsOf(each).includes(origin));
    return exchange.relay(await exchange.send({ headers, isAuthorized: () => used.every(isCurrent) }));
  }
  const texts = [exchange.target, ...Object.values(exchange.headers).map(String)];
  if (!texts.some((text) => PLACEHOLDER.test(decodeBasic(text) ?? text))) return;
  const ways = secrets.map(({ name, header }) => `$${name} in the ${header} header`).join(', or ');
  egress.tell(
    workspace,
    `A placeholder went to ${origin} as it was. Berth swaps only this workspace's own ${ways}: alone, after a scheme such as Bearer, or as a Basic name or password.`,
  );
}

/** Undefined unless the placeholder is the header's credential. */
function withValue(header: string, { value, placeholder }: Swap): string | undefined {
  if (CREDENTIAL.exec(header)?.[2] === placeholder) return header.replace(placeholder, () => value);
  const parts = decodeBasic(header)?.split(':') ?? [];
  if (parts.length > 2 || !parts.includes(placeholder)) return undefined;
  return encodeBasic(parts.map((part) => (part === placeholder ? value : part)).join(':'));
}
