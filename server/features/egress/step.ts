import { type CallStep, withNotice } from '../../kernel/calls/call.ts';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { modeInForce } from './modes.ts';
import type { Refusals } from './refusals.ts';
import type { Sessions } from './sessions.ts';

const NOTICES_PER_RESULT = 5;
/** What C, Node, Java and Go programs print when they look a name up or dial an address, and not the proxy. */
const WENT_DIRECTLY =
  /Temporary failure in name resolution|Could not resolve host|could not translate host name|EAI_AGAIN|UnknownHostException|ENETUNREACH|[Nn]etwork is unreachable|lookup \S+ on \S+:53\b|Unknown (MySQL )?server host/;

const NO_NETWORK = "This workspace's network mode is none, so no program reaches any host. The operator can change it.";
const IGNORES_PROXY =
  'A program tried to connect directly, but this workspace has no DNS and no route: only the proxy in $HTTPS_PROXY leads out. If the program cannot use that, `berth-tunnel HOST:PORT` prints a port on 127.0.0.1 that leads to the host, as in `psql -h 127.0.0.1 -p $(berth-tunnel db.example.com:5432)`.';
const OUTDATED =
  'This workspace has run since before Berth was upgraded. Brokered credentials and berth-tunnel work once a person has stopped it (`berth workspace stop`), which ends its processes and keeps its files.';

interface Dependencies {
  runtime: Runtime;
  refusals: Refusals;
  sessions: Sessions;
}

/** Adds to a call's result why its workspace's connections failed. */
export function networkStep({ runtime, refusals, sessions }: Dependencies): CallStep {
  function explain(workspace: Workspace, output: string): string[] {
    const mode = modeInForce(runtime, workspace);
    const wentDirectly = mode !== 'full' && WENT_DIRECTLY.test(output);
    if (mode === 'none') return wentDirectly ? [NO_NETWORK] : [];
    const isOutdated = sessions.isOutdated(workspace) && (wentDirectly || sessions.interceptedIn(workspace).length > 0);
    return [...(wentDirectly ? [IGNORES_PROXY] : []), ...(isOutdated ? [OUTDATED] : [])];
  }

  return async ({ tool, input, workspace, caller }, next) => {
    const created = tool.creates?.(input);
    if (!created && !(workspace && tool.usesNetwork)) return next();
    if (workspace) await sessions.update(workspace);
    const startedAt = Date.now();
    const result = await next();
    if (created && result.data.code === 'E_EXISTS') return result;
    // A new workspace is matched by name, because it no longer exists if its clone failed.
    const news = refusals.takeNews(caller.id, ({ workspaceId, workspaceName, at }) =>
      workspace ? workspaceId === workspace.id : workspaceName === created && at >= startedAt,
    );
    const more = news.length - NOTICES_PER_RESULT;
    return [
      ...news.slice(0, NOTICES_PER_RESULT),
      ...(more > 0 ? [`${more} more hosts were refused.`] : []),
      ...(workspace ? explain(workspace, result.text) : []),
    ].reduce(withNotice, result);
  };
}
