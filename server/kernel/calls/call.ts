import type { Caller } from '../identity/caller.ts';
import type { Subjects, Tool, ToolContext, ToolInput, ToolResult } from '../tools/tool.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { Task } from './task.ts';

declare module '../events.ts' {
  interface EventMap {
    'call.started': [Call];
    /** A call started or stopped waiting for a person. */
    'call.updated': [Call];
    'call.finished': [call: Call, result: ToolResult, durationMs: number];
    /** A call was turned away before it could start. */
    'call.refused': [call: RefusedCall, result: ToolResult];
  }
}

/** A call as it was sent, which may be malformed in any way. */
export interface RefusedCall {
  caller: Caller;
  name: string;
  arguments: unknown;
}

/** For a call that the server makes for a caller who is not there, such as a job's. It is answered when it has ended. */
export interface Unattended {
  started(task: Task): void;
  /** Runs in the tool's place, once the steps have passed the call. `own` runs the tool itself. */
  run(context: ToolContext, own: () => Promise<object>): Promise<object>;
}

/** A validated call on its way to its tool. */
export interface Call {
  caller: Caller;
  tool: Tool;
  input: ToolInput;
  /** As in the audit log: bounded, and without contents or credentials. */
  inputSummary: unknown;
  subjects: Subjects;
  /** Set for a workspace tool. */
  workspace?: Workspace;
  /** The call named no workspace, and an id led to this one. */
  isFoundById?: boolean;
  /** The workspace whose policy and pause apply: the one that it runs in, or the one that it is about. */
  place?: Workspace;
  task: Task;
  unattended?: Unattended;
  /** Logs that a changing call has begun, unless that is done. Throws if the log cannot be written. */
  logStart(): void;
  /** Set by policy where it has rules on paths. */
  requirePaths?(paths: string[]): Promise<void>;
  /** Set by policy where its rules keep files from being read. */
  isHidden?(path: string): boolean;
}

/**
 * Something that happens around every call, such as policy or a checkpoint. It refuses by throwing `BerthError`.
 * `next` never throws: a failure further in arrives as a result with `isError`.
 */
export type CallStep = (call: Call, next: () => Promise<ToolResult>) => Promise<ToolResult>;

/** The steps around a call, outermost first. One feature fills each. */
export const CALL_STAGES = [
  // Refuses input that could never work, before a person is asked about it.
  'secrets',
  // May wait for a person, so all that depends on the moment of running comes after it.
  'policy',
  // Refuses for lack of room, before a checkpoint is spent on the call.
  'limits',
  // Saves the files as they are just before the tool runs.
  'checkpoint',
  // Explains the connections that were refused while the tool ran.
  'network',
  // Says who will be told of a command's end.
  'notices',
  // Says how to install a program, after a command that needed root for it.
  'packages',
] as const;
export type CallStage = (typeof CALL_STAGES)[number];

/** Adds a remark to both forms of a result. */
export function withNotice(result: ToolResult, notice: string): ToolResult {
  const notices = [...((result.data.notices as string[] | undefined) ?? []), notice];
  return { ...result, text: `${result.text}\n[${notice}]`, data: { ...result.data, notices } };
}

const LONGEST_MESSAGE = 9000;

/** A long message is cut in the middle, because it may quote input of any length and has its advice at the end. */
export function errorResult({ code, message: whole }: { code: string; message: string }): ToolResult {
  const half = LONGEST_MESSAGE / 2;
  const message = whole.length > LONGEST_MESSAGE ? `${whole.slice(0, half)}…${whole.slice(-half)}` : whole;
  return { isError: true, text: `${code}: ${message}`, data: { code, message } };
}
