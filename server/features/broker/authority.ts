import { createPublicKey, hash } from 'node:crypto';
import type { SecureContext } from 'node:tls';
import type { Logger } from 'pino';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { AuthorityKeys } from './certificates.ts';

const RECORD = 'broker.authority';
const RENEW_AFTER_MS = 24 * 60 * 60_000;

interface Dependencies {
  log: Logger;
  installationId: string;
  keyValues: KeyValueStore;
  vault: Vault;
}

/** The installation's certificate authority, which only its workspaces trust. It is made when it is first needed. */
export class Authority {
  private loaded: Promise<AuthorityKeys> | undefined;
  private readonly contexts = new Map<string, { context: Promise<SecureContext>; issuedAt: number }>();

  constructor(private readonly deps: Dependencies) {}

  /** `keyHash` is the SHA-256 of the public key in every host's certificate. */
  async identity(): Promise<{ certificate: string; keyHash: string }> {
    const { certificate, hostKey } = await this.keys();
    const publicKey = createPublicKey(hostKey).export({ type: 'spki', format: 'der' });
    return { certificate, keyHash: hash('sha256', publicKey, 'base64') };
  }

  contextFor(host: string): Promise<SecureContext> {
    const known = this.contexts.get(host);
    if (known && Date.now() - known.issuedAt < RENEW_AFTER_MS) return known.context;
    const context = this.issue(host);
    this.contexts.set(host, { context, issuedAt: Date.now() });
    context.catch(() => this.contexts.delete(host));
    return context;
  }

  private async issue(host: string): Promise<SecureContext> {
    const keys = await this.keys();
    const cert = await (await import('./certificates.ts')).issueCertificate(keys, host);
    return (await import('node:tls')).createSecureContext({ key: keys.hostKey, cert });
  }

  private keys(): Promise<AuthorityKeys> {
    this.loaded ??= this.load().catch((error) => {
      this.loaded = undefined;
      throw error;
    });
    return this.loaded;
  }

  private async load(): Promise<AuthorityKeys> {
    const { keyValues, vault, installationId, log } = this.deps;
    const stored = keyValues.get(RECORD);
    try {
      if (stored) return JSON.parse(vault.open(RECORD, Buffer.from(stored, 'base64')));
    } catch {
      log.warn('The certificate authority does not decrypt with secret.key, so a new one is made');
    }
    const keys = await (await import('./certificates.ts')).createAuthority(`Berth ${installationId}`);
    keyValues.set(RECORD, vault.seal(RECORD, JSON.stringify(keys)).toString('base64'));
    return keys;
  }
}
