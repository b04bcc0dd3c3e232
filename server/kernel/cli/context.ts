import type { Api, Declaration } from '../../../client/api.ts';
import type { Settings } from '../settings/settings.ts';
import type { Runtime } from '../workspaces/runtime.ts';
import type { Connection } from './connection.ts';

/** The endpoints that a `defineEndpoints` value makes. */
export type EndpointsOf<Define extends (...services: never) => Declaration | Declaration[]> = Extract<
  ReturnType<Define> | Extract<ReturnType<Define>, unknown[]>[number],
  Declaration
>;

/** The part of the context for commands that call the server. They name the endpoints that they use. */
export interface ApiContext<Endpoints extends Declaration = never> {
  api: Api<Endpoints>;
  connection: Connection;
}

/** What the app gives to a feature's commands. */
export interface CommandContext<Own extends Settings = Settings, Endpoints extends Declaration = never>
  extends ApiContext<Endpoints> {
  /** Whether the server is on another machine. Then `settings` and `runtime` throw. */
  isRemote(): boolean;
  /** Reads the settings, and throws if one is wrong. */
  settings(): Own;
  /** The runtime, for work on storage and on sandboxes that already run. It cannot start a workspace. */
  runtime(): Promise<Runtime>;
  /** The newest version of the database that this program knows. */
  schemaVersion: number;
}
