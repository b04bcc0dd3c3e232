import { z } from 'zod';
import type { OperationSet } from './operation.ts';

export const QUERY_ACTIONS = ['diagnostics', 'definition', 'references', 'hover', 'symbols'] as const;

/** How long a language server may take over one request, its start included. */
export const LSP_TIMEOUT_MS = 120_000;

const languageServer = z.object({
  name: z.string(),
  /** A shell command that speaks the protocol on its standard streams. */
  command: z.string(),
  /** The protocol's language id for each file extension. */
  languages: z.record(z.string(), z.string()),
  /** Names of files that configure a project. The outermost folder that has one is its root. */
  projectFiles: z.array(z.string()),
  install: z.string().optional(),
  options: z.unknown().optional(),
  idleMs: z.number(),
});
export type LanguageServer = z.output<typeof languageServer>;

/** Lines and columns count from 1. */
const target = z.object({
  server: languageServer,
  path: z.string(),
  line: z.number().optional(),
  column: z.number().optional(),
});
export type LspTarget = z.output<typeof target>;

const finding = z.object({
  path: z.string(),
  line: z.number(),
  column: z.number(),
  /** A diagnostic's severity, or a symbol's kind. */
  kind: z.string().optional(),
  /** The message, the symbol's name, the documentation, or the line of source. */
  text: z.string(),
});
export type Finding = z.output<typeof finding>;

export const lspOperations = {
  'lsp.query': {
    input: target.extend({ action: z.enum(QUERY_ACTIONS) }),
    output: z.object({
      results: z.array(finding),
      total: z.number(),
      truncated: z.boolean(),
      /** For references: files that hold the name, in languages that the server does not read. */
      alsoNamedIn: z.array(z.string()).optional(),
    }),
  },
  'lsp.rename': {
    input: target.extend({ newName: z.string() }),
    output: z.object({
      diff: z.string(),
      changedFiles: z.number(),
      truncated: z.boolean(),
      /** Files that hold the old name after the rename. */
      stillNamedIn: z.array(z.string()).optional(),
    }),
  },
  'lsp.sessions': {
    input: z.object({}),
    output: z.object({
      sessions: z.array(z.object({ server: z.string(), root: z.string(), pid: z.number(), idleSeconds: z.number() })),
    }),
  },
} satisfies OperationSet;
