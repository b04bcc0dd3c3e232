import type { Caller } from '../identity/caller.ts';
import type { Cuts } from '../masking/masker.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { Tool } from './tool.ts';

/** The readable form of a call, for whoever approves it. */
export interface CallPreview {
  kind: 'command' | 'diff' | 'text';
  text: string;
}

export interface ExactBytes {
  base64: string;
  cuts: Cuts;
}

/** What the steps around a call need to know of its tool. No other file lists tools by name. */
export interface ToolTraits<Input, Output> {
  /** Refused while the disk budget is spent. Commands are not, since they are the way to make room. */
  fillsDisk?: boolean;
  /** It opens a workspace to others or removes one, so people are told even under the `autonomous` preset. */
  noteworthy?: boolean;
  /** It may connect out of the workspace, so its result names the hosts that were refused. */
  usesNetwork?: boolean;
  /** It runs during a pause. */
  ignoresPause?: boolean;
  /** It is listed to tokens in compact mode, and only to those. */
  compact?: boolean;
  /** The name of a workspace that it acts on without running in it. That workspace's policy and pause apply. */
  about?(input: Input, caller: Caller): string | undefined;
  /** It changes something, but no file, so no checkpoint is taken for it. */
  leavesFiles?: boolean;
  /** An id that it takes. A call that names no workspace goes to the one that gave the id out. */
  refersTo?(input: Input): string | undefined;
  /** Whether the member is to be told when this call's command ends. */
  notifies?(input: Input): boolean;
  /** The name of the workspace that it makes, which has to be in the token's scope. */
  creates?(input: Input): string;
  /**
   * Its `commands` are code for one of these programs, which command rules cannot parse. The policy for the tool that
   * runs commands holds for it too.
   */
  runsCode?: { inPlaceOf: Tool; programs: string[] };
  /** Whether this call removes much at once, and so waits for a checkpoint. */
  sweeps?(input: Input): boolean;
  /** The call that is made in its place, so that access, policy, tasks and audit see only the real tool. */
  forwards?(input: Input): { name: string; arguments: unknown };
  /** How an approval shows the call. Commands are shown without it. */
  preview?(input: Input, context: { workspace: Workspace; signal: AbortSignal }): Promise<CallPreview> | CallPreview;
  /** For a tool that quotes files which its input does not name: the output without the hidden ones, if it had any. */
  omitQuotes?(output: Output, isHidden: (path: string) => boolean): { output: Output; notice: string } | undefined;
  /** Bytes in the output that cannot be masked. */
  exactBytes?(output: Output): ExactBytes;
}

export const MATCHES_OMITTED = 'Matches in files that the policy guards are left out.';
