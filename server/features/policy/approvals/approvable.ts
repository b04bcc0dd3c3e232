import type { Call } from '../../../kernel/calls/call.ts';
import type { Task } from '../../../kernel/calls/task.ts';
import type { Caller } from '../../../kernel/identity/caller.ts';
import type { Tool } from '../../../kernel/tools/tool.ts';

/** What an approval needs of a call. Something that is no call, such as a push, can have this too. */
export interface Approvable extends Pick<Call, 'input' | 'subjects' | 'workspace'> {
  caller: Pick<Caller, 'id' | 'name' | 'member'>;
  tool: Pick<Tool, 'name' | 'preview'>;
  task: Pick<Task, 'id' | 'progress' | 'signal'>;
}
