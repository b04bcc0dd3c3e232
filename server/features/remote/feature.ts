import { defineFeature } from '../../kernel/feature.ts';
import type { KeyValueStore } from '../../kernel/store/key-value-store.ts';
import type { Vault } from '../../kernel/store/vault.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { type ChannelDependencies, Channels } from './channels.ts';
import { registerClientPackage } from './client-package.ts';
import { execDoor, forwardDoor, sshDoor } from './doors.ts';
import { remoteEndpoints } from './endpoints.ts';
import { HostAuthority } from './ssh/authority.ts';

interface Dependencies extends ChannelDependencies {
  keyValues: KeyValueStore;
  vault: Vault;
  workspaces: Workspaces;
}

/** Commands, ports and SSH, for people and scripts on other machines. */
export const remoteFeature = defineFeature((deps: Dependencies) => {
  const authority = new HostAuthority(deps);
  const channels = new Channels(deps);
  // An editor listens on a port, so by its processes alone it would pass for a server that nobody waits for.
  deps.workspaces.use({ isInUse: (workspace) => channels.leadTo(workspace) });
  return {
    endpoints: remoteEndpoints(deps, authority),
    routes(app): void {
      channels.serve(app, execDoor);
      channels.serve(app, forwardDoor);
      channels.serve(app, sshDoor(authority));
      registerClientPackage(app);
    },
    close: () => channels.close(),
  };
});
