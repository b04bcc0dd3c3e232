import { type CallStep, withNotice } from '../../kernel/calls/call.ts';
import type { Refusals } from './refusals.ts';

const NOTICES_PER_RESULT = 5;

/** Adds to a call's result the connections that were refused to its workspace. */
export function refusalNotices(refusals: Refusals): CallStep {
  return async ({ tool, input, workspace, caller }, next) => {
    const created = tool.creates?.(input);
    if (!created && !(workspace && tool.usesNetwork)) return next();
    const startedAt = Date.now();
    const result = await next();
    if (created && result.data.code === 'E_EXISTS') return result;
    // A new workspace is matched by name, because it no longer exists if its clone failed.
    const news = refusals.takeNews(caller.id, ({ workspaceId, workspaceName, at }) =>
      workspace ? workspaceId === workspace.id : workspaceName === created && at >= startedAt,
    );
    const more = news.length - NOTICES_PER_RESULT;
    const notices = [...news.slice(0, NOTICES_PER_RESULT), ...(more > 0 ? [`${more} more hosts were refused.`] : [])];
    return notices.reduce(withNotice, result);
  };
}
