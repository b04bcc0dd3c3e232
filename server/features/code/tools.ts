import { z } from 'zod';
import { type LanguageServer, LSP_TIMEOUT_MS, QUERY_ACTIONS } from '../../../sandbox-image/protocol/lsp.ts';
import { path, pathSubject } from '../../kernel/tools/arguments.ts';
import { CHANGES, defineTools, READS, workspaceTool } from '../../kernel/tools/tool.ts';
import { MATCHES_OMITTED } from '../../kernel/tools/traits.ts';
import { counted, noteLine, withNote } from '../../lib/wording.ts';

/** Allows for three waits: in the queue, for the language server to start, and for the request. */
const timeoutMs = 3 * LSP_TIMEOUT_MS;
const fromOne = z.int().min(1);
const newName = z
  .string()
  .trim()
  .max(200)
  .regex(/^[\p{ID_Start}_$#][\p{ID_Continue}$]*$/u, { error: 'expected a name of letters, digits and underscores' });

function filesLine(lead: string, files: string[] = []): string {
  return files.length > 0 ? `\n[${lead}: ${files.join(', ')}. search_text shows every line.]` : '';
}

export const codeTools = defineTools((serverFor: (path: string) => LanguageServer) => {
  return [
    workspaceTool({
      name: 'lsp_query',
      title: 'Look up code',
      group: 'code',
      description: 'Asks a language server about a file, or the name at line and column (from 1).',
      annotations: READS,
      input: { action: z.enum(QUERY_ACTIONS), path, line: fromOne.optional(), column: fromOne.optional() },
      subjects: pathSubject,
      async run(input, { workspace, signal }) {
        const answer = await workspace.call(
          'lsp.query',
          { ...input, server: serverFor(input.path) },
          { signal, timeoutMs },
        );
        const cut = `Truncated to ${answer.results.length} of ${answer.total}. search_text or a command gives the rest.`;
        const none = `No ${input.action} found for ${[input.path, input.line, input.column].filter(Boolean).join(':')}.`;
        return withNote(answer, answer.truncated ? cut : answer.total === 0 ? none : undefined);
      },
      omitQuotes(answer, isHidden) {
        const results = answer.results.filter(({ path }) => !isHidden(path));
        const alsoNamedIn = answer.alsoNamedIn?.filter((path) => !isHidden(path));
        return results.length < answer.results.length || alsoNamedIn?.length !== answer.alsoNamedIn?.length
          ? { output: { ...answer, results, alsoNamedIn }, notice: MATCHES_OMITTED }
          : undefined;
      },
      render: ({ results, alsoNamedIn, note }) =>
        (
          results
            .map(({ path, line, column, kind, text }) => `${path}:${line}:${column}: ${kind ? `${kind}: ` : ''}${text}`)
            .join('\n') +
          noteLine(note) +
          filesLine('The name is also in files that the language server does not read', alsoNamedIn)
        ).trim(),
    }),
    workspaceTool({
      name: 'lsp_rename',
      title: 'Rename symbol',
      group: 'code',
      description:
        'Renames the symbol at line and column, all or nothing. Gives the diff and files that still hold the name.',
      annotations: CHANGES,
      input: { path, line: fromOne, column: fromOne, new_name: newName },
      subjects: pathSubject,
      async run({ new_name, ...target }, { workspace, signal }) {
        const input = { ...target, newName: new_name, server: serverFor(target.path) };
        const result = await workspace.call('lsp.rename', input, { signal, timeoutMs });
        return withNote(result, result.truncated ? 'The diff is truncated; show_changes gives it by path.' : undefined);
      },
      omitQuotes(result, isHidden) {
        const stillNamedIn = result.stillNamedIn?.filter((path) => !isHidden(path));
        return stillNamedIn?.length !== result.stillNamedIn?.length
          ? { output: { ...result, stillNamedIn }, notice: MATCHES_OMITTED }
          : undefined;
      },
      render({ changedFiles, stillNamedIn, diff, note }) {
        const left = filesLine('The old name is still in these files, which may need editing', stillNamedIn);
        return `Changed ${counted(changedFiles, 'file')}.${left}\n${diff}${noteLine(note)}`;
      },
    }),
    workspaceTool({
      name: 'lsp_session_list',
      title: 'List language servers',
      group: 'code',
      description: 'Lists running language servers.',
      annotations: READS,
      input: {},
      run: (_input, { workspace }) => workspace.call('lsp.sessions', {}),
      render: ({ sessions }) =>
        sessions
          .map(({ server, root, pid, idleSeconds }) => `${server} for ${root}: pid ${pid}, idle ${idleSeconds} s`)
          .join('\n') || 'No language server runs. lsp_query starts one.',
    }),
  ];
});
