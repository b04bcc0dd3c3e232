import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Logger } from 'pino';
import { BerthError, messageOf } from '../../../../sandbox-image/protocol/errors.ts';
import type { SandboxSpec } from '../../../kernel/workspaces/runtime.ts';
import type { StorageImport, StorageRef } from '../../../kernel/workspaces/storage.ts';
import { contains } from '../../../lib/paths.ts';
import { installBundle } from '../../bundle.ts';
import { runtimeFolder } from '../../folders/layout.ts';
import { DockerRuntime } from '../docker-runtime.ts';
import type { Engine } from '../engine.ts';
import type { DockerSettings } from '../settings.ts';
import { GuardedPaths } from './guarded-paths.ts';
import { configuredDirs, permittedSpec, permittedStorage } from './permissions.ts';
import type { Project } from './project.ts';
import type { SpecRequest, StorageRequest } from './protocol.ts';

export interface KeeperDependencies {
  engine: Engine;
  project: Project;
  dataDir: string;
  checkout: string;
  loadSettings(environment: NodeJS.ProcessEnv, folder: string): DockerSettings;
  log: Logger;
}

/** The keeper's side of one process of the server's, with the settings that this process started with. */
export interface Session {
  runtime: DockerRuntime;
  spec(request: SpecRequest): SandboxSpec;
  storage(request: StorageRequest): StorageRef;
  importing?: StorageImport;
}

export async function openSession(deps: KeeperDependencies, installationId: string): Promise<Session> {
  const { engine, project, dataDir, checkout, log } = deps;
  const [server, keeper] = await Promise.all([project.inspect('server'), project.inspect('keeper')]);
  const environment = Object.fromEntries(server.Config.Env.map((entry) => entry.split(/=(.*)/s, 2)));
  function load(): DockerSettings {
    try {
      return deps.loadSettings(environment, checkout);
    } catch (error) {
      log.error({ reason: messageOf(error) }, 'The settings cannot be read');
      throw new BerthError(
        'E_WORKSPACE_UNAVAILABLE',
        "The keeper cannot read the operator's settings. `docker compose logs keeper` says why.",
      );
    }
  }
  let settings = load();
  // Outside the checkout the keeper sees none of the server's paths, and the engine follows the operator's links.
  const real = (path: string): string => (contains(checkout, path) && existsSync(path) ? realpathSync(path) : path);
  const dirs = new Map([...configuredDirs(settings)].map(([id, dir]) => [id, real(resolve(checkout, dir))]));
  const mounts = { keeperMounts: keeper.Mounts, serverMounts: server.Mounts };
  const paths = new GuardedPaths({ dataDir, checkout, ...mounts, dirs: [...dirs.values()] });
  for (const file of Object.values(settings.sourceFiles)) paths.requireOperatorsFile(file);

  /** The server follows these two while it runs, and keeps the last good ones. */
  function followed(): DockerSettings {
    try {
      const { templates, images, sourceFiles } = load();
      if (sourceFiles.config === settings.sourceFiles.config) settings = { ...settings, templates, images };
    } catch {}
    return settings;
  }

  const runtime = new DockerRuntime(engine, {
    installationId,
    dataDir,
    log,
    bundle: () => installBundle(dataDir, 'copy'),
    image: settings.BERTH_IMAGE,
    ociRuntime: settings.BERTH_OCI_RUNTIME,
    guard: { project: project.name, paths },
  });
  return {
    runtime,
    spec(request): SandboxSpec {
      // A start makes folders before it mounts any.
      const runtimeDir = runtimeFolder(dataDir, request.id);
      for (const folder of [dirname(runtimeDir), runtimeDir]) if (existsSync(folder)) paths.of(folder);
      return permittedSpec(request, followed(), dirs);
    },
    storage: (request) => permittedStorage(request, dirs),
  };
}
