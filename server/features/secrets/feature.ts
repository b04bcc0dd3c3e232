import type { Logger } from 'pino';
import type { Guard } from '../../kernel/access/guard.ts';
import { defineFeature } from '../../kernel/feature.ts';
import { withoutMasking } from '../../kernel/http/endpoint.ts';
import type { Masking } from '../../kernel/masking/masking.ts';
import type { Database } from '../../kernel/store/database.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import { type Link, unlessUnsupported } from '../../kernel/workspaces/link.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { Broker } from '../broker/public.ts';
import type { Egress } from '../egress/public.ts';
import { brokeredHosts, describeUse, placeholderOf } from './brokering.ts';
import { secretEndpoints } from './endpoints.ts';
import { secretsStep } from './step.ts';
import { SecretStore } from './store.ts';

const DELIVERY_TIMEOUT_MS = 10_000;

interface Dependencies {
  log: Logger;
  database: Database;
  vault: Vault;
  masking: Masking;
  workspaces: Workspaces;
  guard: Guard;
  broker: Broker;
  egress: Egress;
}

export const secretsFeature = defineFeature((deps: Dependencies) => {
  const { workspaces, masking, log, broker, egress } = deps;
  const store = new SecretStore(deps);
  const links = new WeakMap<Workspace, Link>();

  async function sendMasks(workspace: Workspace, link: Link): Promise<void> {
    const { secrets } = store.of(workspace);
    await unlessUnsupported(link.call('secrets.mask', { secrets }, { timeoutMs: DELIVERY_TIMEOUT_MS }));
  }

  /** Masks are updated before values are delivered, so that no command has a value that is not masked yet. */
  async function deliverTo(workspace: Workspace): Promise<void> {
    const link = links.get(workspace);
    try {
      if (link?.isOpen) await sendMasks(workspace, link);
      await workspace.reconfigure();
    } catch (error) {
      log.warn({ workspace: workspace.name, err: error }, 'A workspace gets its changed secrets with its next link');
      link?.close();
    }
  }

  async function deliver(): Promise<void> {
    await Promise.all([broker.refresh(), ...workspaces.all().map(deliverTo)]);
  }

  broker.use((workspace) => brokeredHosts({ store, egress }, workspace));
  masking.use({
    all: () => store.all,
    of(id) {
      const workspace = workspaces.byId(id);
      // A call may still be ending in a workspace that was deleted just now.
      return workspace ? store.of(workspace) : store.all;
    },
  });
  workspaces.use({
    environment: (workspace) =>
      Object.fromEntries([
        ...store.of(workspace).secrets.map(({ name, value }) => [name, value]),
        ...store.brokeredIn(workspace).map((secret) => [secret.name, placeholderOf(secret, workspace)]),
      ]),
    async linked(workspace, link): Promise<void> {
      links.set(workspace, link);

      if (store.wasEverUsed) await sendMasks(workspace, link);
    },
    // A fork gets its source's secrets, because its files may hold the values, and whoever may fork can already read
    // them.
    forked(workspace, source): void {
      for (const name of store.givenTo(source)) store.give(name, workspace);
    },
    purged: (id) => store.purge(id),
  });

  return {
    steps: { secrets: secretsStep(store) },
    endpoints: withoutMasking(secretEndpoints(deps, store, deliver)),
    describe(workspace): Record<string, unknown> {
      const names = store.of(workspace).secrets.map(({ name }) => name);
      const brokered = store.brokeredIn(workspace).map((secret) => `$${secret.name} is ${describeUse(secret)}`);
      const missing = store.missingFrom(workspace);
      return {
        ...(names.length > 0 && { secretVariables: names }),
        ...(brokered.length > 0 && { brokeredSecrets: brokered }),
        ...(missing.length > 0 && { secretsNotYetStored: missing }),
      };
    },
    banner(): string[] {
      const missing = [...new Set(workspaces.all().flatMap((workspace) => store.missingFrom(workspace)))];
      return missing.length > 0 ? [`Secrets     not stored yet: ${missing.join(', ')} (\`berth secret set\`)`] : [];
    },
  };
});
