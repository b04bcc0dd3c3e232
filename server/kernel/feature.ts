import type { Command } from 'commander';
import type { FastifyInstance } from 'fastify';
import type { z } from 'zod';
import type { Check } from '../lib/check.ts';
import type { CallStage, CallStep } from './calls/call.ts';
import type { Endpoint } from './http/endpoint.ts';
import type { Interceptor } from './http/listener.ts';
import type { Caller } from './identity/caller.ts';
import type { Migration } from './store/migrations.ts';
import type { Tool } from './tools/tool.ts';
import type { Workspace } from './workspaces/workspace.ts';

/** What a feature declares before any server runs. It is loaded for every command, so it imports little. */
export interface FeatureManifest {
  /** Environment variables. */
  variables?: z.ZodRawShape;
  /** Sections of the configuration file. */
  sections?: z.ZodRawShape;
  /** Settings of every workspace and template. */
  workspaceSettings?: z.ZodRawShape;
  migrations?: Migration[];
  /** Its commands work on the server's own files, so the client's package leaves them out. */
  needsDataFolder?: true;
  commands?(program: Command, context: never): void;
  /** Gives the function that makes the feature, from the services that its parameter names. */
  load?(): Promise<(dependencies: never) => Feature>;
}

/** What a feature adds to a running server. */
export interface Feature {
  /** Services for the features after it in the list, which take them by these names. Their types are in its `public.ts`. */
  provides?: object;
  tools?: Tool[];
  /** What it does around every call, by its place in `CALL_STAGES`. */
  steps?: Partial<Record<CallStage, CallStep>>;
  endpoints?: Endpoint[];
  /** Pages, streams and other routes that are not plain JSON. Runs as a Fastify plugin of its own. */
  routes?(app: FastifyInstance): Promise<void> | void;
  interceptor?: Interceptor;
  /** Lines to add to the server's `instructions`. */
  instructions?(caller: Caller): string | undefined;
  /** Fields to add to `workspace_info`. */
  describe?(workspace: Workspace, caller: Caller): Promise<object> | object;
  /** Lines to add to what `berth serve` prints. */
  banner?(): string[];
  /** Lines to add to `berth doctor`. */
  checks?: Check[];
  /** Throws if the settings cannot be honoured. It runs before `start`, and before changed templates are applied. */
  checkSettings?(): void;
  /** Background work. It runs once the server listens, and not when the command line opens the data folder by itself. */
  start?(): Promise<void> | void;
  close?(): Promise<void> | void;
}

/** Keeps the exact types of a feature's tools and endpoints, from which the client's types come. */
export function defineFeature<Dependencies, Made extends Feature>(
  create: (dependencies: Dependencies) => Made,
): (dependencies: Dependencies) => Made {
  return create;
}
