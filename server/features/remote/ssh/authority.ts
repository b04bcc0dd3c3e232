import type { KeyValueStore } from '../../../kernel/store/key-value-store.ts';
import type { Vault } from '../../../kernel/store/vault.ts';
import { HOST_SUFFIX } from './hosts.ts';
import { SshKey } from './keys.ts';

const RECORD = 'ssh host authority';
/** Either way from now, which allows for a laptop whose clock is wrong. */
const VALID_SECONDS = 2 * 86_400;

/**
 * Signs host keys, so that one pinned line covers every workspace, also those made later. Its own key never leaves the
 * server. A workspace gets a new key for each connection, which is good for its own name alone.
 */
export class HostAuthority {
  private loaded: SshKey | undefined;

  constructor(private readonly deps: { keyValues: KeyValueStore; vault: Vault }) {}

  publicKey(): string {
    return this.key().publicLine;
  }

  issue(workspaceName: string): { hostKey: string; hostCertificate: string } {
    const host = SshKey.generate();
    const now = Math.floor(Date.now() / 1000);
    return {
      hostKey: host.privateFile,
      hostCertificate: this.key().certify(host, workspaceName + HOST_SUFFIX, now - VALID_SECONDS, now + VALID_SECONDS),
    };
  }

  private key(): SshKey {
    if (this.loaded) return this.loaded;
    const { keyValues, vault } = this.deps;
    const sealed = keyValues.getOrCreate(RECORD, () => vault.seal(RECORD, SshKey.generate().pem).toString('base64'));
    this.loaded = SshKey.fromPem(vault.open(RECORD, Buffer.from(sealed, 'base64')));
    return this.loaded;
  }
}
