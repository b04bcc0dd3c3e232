import type { FastifyInstance } from 'fastify';
import type { Check } from '../lib/check.ts';
import type { CallStep } from './calls/call.ts';
import type { Endpoint } from './http/endpoint.ts';
import type { Interceptor } from './http/listener.ts';
import type { Caller } from './identity/caller.ts';
import type { Tool } from './tools/tool.ts';
import type { Workspace } from './workspaces/workspace.ts';

/** What one concern adds to the server. */
export interface Feature {
  tools?: Tool[];
  /** Runs around every call. */
  step?: CallStep;
  endpoints?: Endpoint[];
  /** Pages, streams and other routes that are not plain JSON. Runs as a Fastify plugin of its own. */
  routes?(app: FastifyInstance): Promise<void> | void;
  interceptor?: Interceptor;
  /** Lines to add to the server's `instructions`. */
  instructions?(caller: Caller): string | undefined;
  /** Fields to add to `workspace_info`. */
  describe?(workspace: Workspace, caller: Caller): Record<string, unknown>;
  /** Lines to add to what `berth serve` prints. */
  banner?(): string[];
  /** Lines to add to `berth doctor`. */
  checks?: Check[];
  /** Background work. It runs once the server listens, and not when the command line opens the data folder by itself. */
  start?(): Promise<void> | void;
  close?(): Promise<void> | void;
}
