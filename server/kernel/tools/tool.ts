import type { z } from 'zod';
import type { Caller } from '../identity/caller.ts';
import type { ToolGroup } from '../identity/tool-groups.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { ToolTraits } from './traits.ts';

export interface Annotations {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

/** Annotations for the usual kinds of tool. Spread one and override what differs. */
export const READS: Annotations = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
export const ADDS: Annotations = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: false,
  openWorldHint: false,
};
export const CHANGES: Annotations = { ...ADDS, destructiveHint: true };
export const EXECUTES: Annotations = { ...CHANGES, openWorldHint: true };

interface ToolImage {
  mimeType: string;
  base64: string;
}

/** Some clients show a model only `text` and others only `data`, so each is enough alone. */
export interface ToolResult<Data = Record<string, unknown>> {
  text: string;
  data: Data;
  images?: ToolImage[];
  isError?: boolean;
}

/** What a call touches, for policy and the audit log. */
export interface Subjects {
  commands?: string[];
  paths?: string[];
}

export interface ToolContext {
  caller: Caller;
  taskId: string;
  /** Aborted by `task_cancel`. A client that goes away aborts nothing. */
  signal: AbortSignal;

  /** Shown to whoever asks after a call that outlasted its wait. */
  progress(message: string): void;
  /** How long a tool may still wait before it should return its own handle, such as a process id. */
  waitLeftMs(): number;
  /** For paths that only turn up while the tool runs. Throws if policy guards one more strictly than this call. */
  requirePaths?(paths: string[]): Promise<void>;
  /** Set where the policy keeps some files from being read. */
  isHidden?(path: string): boolean;
}

export interface WorkspaceToolContext extends ToolContext {
  workspace: Workspace;
}

interface ToolDeclaration<Input, Output, Context, Rendered = string | ToolResult>
  extends ToolTraits<Input, NoInfer<Output>> {
  name: string;
  /** A few words that a client shows people in place of the name. */
  title: string;
  /** Accepted in calls, and not listed. */
  aliases?: string[];
  group: ToolGroup;
  description: string;
  annotations: Annotations;
  /** Hides the tool from callers for whom it cannot work. */
  availableTo?(caller: Caller): boolean;
  subjects?(input: Input): Subjects | Promise<Subjects>;
  /** Throws `BerthError`. Authentication, validation, policy and audit are the dispatcher's. */
  run(input: Input, context: Context): Promise<Output>;
  /** The text for a model. What `run` returned is the structured form, unless this gives a whole result. */
  render(output: Output, input: Input): Rendered;
}

export type ToolInput = Record<string, unknown>;

export interface Tool extends ToolDeclaration<ToolInput, object, ToolContext & { workspace?: Workspace }> {
  /** A workspace tool takes `workspace`, and a changing tool `request_id`; neither is declared here. */
  input: z.ZodRawShape;
  usesWorkspace: boolean;
}

type Declared<Name, Shape extends z.ZodRawShape, Output, Rendered, Context> = ToolDeclaration<
  z.output<z.ZodObject<Shape>>,
  Output,
  Context,
  Rendered
> & { name: Name; input: Shape };

/** A tool as the server runs it, which also tells a caller's compiler what it takes and gives. */
export interface TypedTool<Name extends string, Input, Data> extends Tool {
  name: Name;
  /** Never set. It only carries the types. */
  types?: { input: Input; data: Data };
}

type DataOf<Output, Rendered> = Rendered extends { data: infer Data } ? Data : Output;
type CommonArguments = { workspace?: string; request_id?: string };
/** Zod's type for no arguments allows no key at all, which would rule out the common ones. */
type ArgumentsOf<Shape extends z.ZodRawShape> = keyof Shape extends never ? unknown : z.input<z.ZodObject<Shape>>;

export function workspaceTool<
  const Name extends string,
  Shape extends z.ZodRawShape,
  Output extends object,
  Rendered extends string | ToolResult<object>,
>(
  declaration: Declared<Name, Shape, Output, Rendered, WorkspaceToolContext>,
): TypedTool<Name, ArgumentsOf<Shape> & CommonArguments, DataOf<Output, Rendered>> {
  return { ...declaration, usesWorkspace: true } as never;
}

export function serverTool<
  const Name extends string,
  Shape extends z.ZodRawShape,
  Output extends object,
  Rendered extends string | ToolResult<object>,
>(
  declaration: Declared<Name, Shape, Output, Rendered, ToolContext>,
): TypedTool<Name, ArgumentsOf<Shape> & Omit<CommonArguments, 'workspace'>, DataOf<Output, Rendered>> {
  return { ...declaration, usesWorkspace: false } as never;
}

/** For tools that are made from services. Their exact types are kept, which a written return type would lose. */
export function defineTools<Services extends unknown[], Made extends Tool | Tool[]>(
  create: (...services: Services) => Made,
): (...services: Services) => Made {
  return create;
}
