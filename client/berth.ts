import { setTimeout as delay } from 'node:timers/promises';
import { BerthError, errnoOf } from '../sandbox-image/protocol/errors.ts';
import { createApi } from './api.ts';
import { Unanswered } from './failures.ts';
import { Remote } from './remote.ts';
import type { Routes } from './routes.ts';
import { requireAccess } from './saved-login.ts';
import type { Workspace } from './workspace.ts';
import { workspaceOn } from './workspace-handle.ts';

export type Input<Route extends keyof Routes> = Routes[Route]['input'];
export type Reply<Route extends keyof Routes> = Routes[Route]['reply'];

/** The input may be left out where none of its fields is required. */
type Arguments<Given> =
  Record<string, never> extends Given
    ? [input?: Given, options?: { signal?: AbortSignal }]
    : [input: Given, options?: { signal?: AbortSignal }];

type Untyped = (method: string, path: string, ...rest: unknown[]) => Promise<never>;
type Described = Reply<'GET /api/workspaces/:workspace'>;

export interface BerthOptions {
  /** By default `BERTH_URL`, or else the server of `berth login`. */
  url?: string;
  /** An admin token. By default `BERTH_API_TOKEN`, or else the login. */
  token?: string;
}

const FOLLOW_MS = 1000;

/** A Berth server. Every failure is a `BerthError`, whose message has the next step. */
export class Berth {
  private readonly remote: Remote;

  constructor(options: BerthOptions = {}) {
    this.remote = new Remote(requireAccess(options));
  }

  /** Calls any endpoint of the JSON API, such as `GET /api/workspaces`. The input holds the path's parameters too. */
  api<Route extends keyof Routes>(route: Route, ...rest: Arguments<Input<Route>>): Promise<Reply<Route>> {
    const [method = '', path = ''] = route.split(' ');
    return (createApi(this.remote.transport) as unknown as Untyped)(method, path, ...rest);
  }

  /** One that exists. Nothing is sent until it is used. */
  workspace(name: string): Workspace {
    return workspaceOn(this.remote, name);
  }

  /**
   * Waits for the set-up, also past a proxy's time limit. If the set-up fails this throws, and the workspace is kept.
   */
  async createWorkspace(input: Input<'POST /api/workspaces'>): Promise<Workspace> {
    const earlier = await this.describe(input.name);
    const created = await this.api('POST /api/workspaces', input).catch(async (error) => {
      // The server goes on when the request is dropped, so it is followed and not sent again.
      const followed = error instanceof Unanswered && !earlier && (await this.untilCreated(input.name));
      if (!followed) throw error;
      return { ...followed, setup: undefined };
    });
    if (created.setupFailure) {
      throw new BerthError(
        'E_PRECONDITION_FAILED',
        `The set-up of "${created.name}" failed, and it is kept as that left it. Look into it, then delete it.\n${created.setupFailure}\n${created.setup?.output ?? ''}`.trim(),
      );
    }
    return this.workspace(created.name);
  }

  private async untilCreated(name: string): Promise<Described | undefined> {
    for (;;) {
      await delay(FOLLOW_MS);
      const described = await this.describe(name);
      if (described?.status !== 'creating') return described;
    }
  }

  private describe(workspace: string): Promise<Described | undefined> {
    return this.api('GET /api/workspaces/:workspace', { workspace }).catch((error) => {
      if (errnoOf(error) === 'E_NOT_FOUND') return undefined;
      throw error;
    });
  }
}
