import type { Runtime, RuntimeDescription, SandboxSpec, SandboxUsage } from '../../../kernel/workspaces/runtime.ts';
import type { StorageRef, WorkspaceStorage } from '../../../kernel/workspaces/storage.ts';
import { FolderStorage } from '../../folders/storage.ts';
import { CHECK_NAMES, DATA_ENTRIES, dockerDescription } from '../description.ts';
import { KeeperClient } from './client.ts';
import type { SpecRequest, StorageRequest } from './protocol.ts';

const named = ({ id, dir }: StorageRef): StorageRequest => ({ id, hasDir: dir !== undefined });

function requested(spec: SandboxSpec): SpecRequest {
  const { network, image, root, limits } = spec;
  const { memoryMb, cpus, pids } = limits;
  return { ...named(spec), network, image, root, limits: { memoryMb, cpus, pids } };
}

/** The `docker` runtime as a server under Compose has it: the keeper does all the work. */
export function keeperRuntime(socketPath: string, installationId: string, dataDir: string): Runtime {
  const keeper = new KeeperClient(socketPath, installationId);
  return {
    get description(): RuntimeDescription {
      return dockerDescription(keeper.enforcesLimits);
    },
    storage: keeperStorage(keeper, dataDir),
    dataEntries: DATA_ENTRIES,
    start: (spec) => keeper.ask('start', requested(spec)),
    connect: (spec) => keeper.link(requested(spec)),
    stop: (id) => keeper.ask('stop', { id }),
    running: () => keeper.ask('running', {}),
    usage: async () => new Map(await keeper.ask<[string, SandboxUsage][]>('usage', {})),
    checks: () => CHECK_NAMES.map((name) => ({ name, run: (signal) => keeper.ask('check', { name }, { signal }) })),
    uninstall: () => keeper.ask('uninstall', {}),
  };
}

function keeperStorage(keeper: KeeperClient, dataDir: string): WorkspaceStorage {
  const visible = new FolderStorage(dataDir, () => Promise.reject(new Error('Only the keeper runs jobs.')));
  return {
    list: () => keeper.ask('list', {}),
    // The folder is a path in this container, so only this side can compare it.
    findContaining: (dir) => visible.findContaining(dir),
    measure: (workspace, signal) => keeper.ask('measure', named(workspace), { signal }),
    copy: (from, to, { withoutInHome, signal } = {}) =>
      keeper.ask('copy', { from: named(from), to: to.id, withoutInHome }, { signal }),
    export: (part, output, signal) => keeper.download({ ...named(part), part: part.part }, output, signal),
    beginImport: async () => {
      await keeper.ask('import-begin', {});
      return {
        add: ({ id, part }, body) => keeper.ask('import-add', { id, part }, { body }),
        commit: (keepAs) => keeper.ask('import-commit', { keepAs }),
        discard: () => keeper.ask('import-discard', {}),
      };
    },
    remove: (id) => keeper.ask('remove', { id }),
    removeAll: () => keeper.ask('remove-all', {}),
  };
}
