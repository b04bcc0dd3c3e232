import { type CallStep, withNotice } from '../../kernel/calls/call.ts';
import type { Notices } from './notices.ts';

/** Tells an agent that asked for a notice whether anybody will get it, so that it promises no more than that. */
export function noticeStep(notices: Notices): CallStep {
  return async ({ tool, input, caller: { member } }, next) => {
    const result = await next();
    if (result.isError || !tool.notifies?.(input)) return result;
    const via = notices.destinationOf(member.id);
    return withNotice(
      result,
      via
        ? `${member.name} is told of its end by ${via}.`
        : `Its end will show only in the console: ${member.name} has chosen no channel there, under Notices.`,
    );
  };
}
