import { fileURLToPath } from 'node:url';
import type { TextEdit, WorkspaceEdit } from 'vscode-languageserver-protocol';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { BerthError } from '../../protocol/errors.ts';
import type { lspOperations } from '../../protocol/lsp.ts';
import type { OutputOf } from '../../protocol/operation.ts';
import type { DaemonContext } from '../context.ts';
import { loadFile } from '../files/regular-file.ts';
import { describeChange } from '../files/text/diff.ts';
import { formatOfText } from '../files/text/encoding.ts';
import type { FileChange } from '../files/writing/writer.ts';
import { fittingHead } from '../result-budget.ts';
import { stampOf } from './project.ts';
import type { Subject } from './subject.ts';

export async function rename(
  { paths, writer }: DaemonContext,
  subject: Subject,
  newName: string,
  signal: AbortSignal,
): Promise<OutputOf<(typeof lspOperations)['lsp.rename']>> {
  const { session, textDocument } = subject;
  const { word, position } = subject.name();
  await session.sendFilesWith(word);
  const reply = await session.connection.request<WorkspaceEdit | null>('textDocument/rename', {
    textDocument,
    position,
    newName,
  });
  const editsByPath = new Map<string, TextEdit[]>();
  for (const [uri, edits] of editsIn(reply)) editsByPath.set(paths.resolve(fileURLToPath(uri)), edits);
  if (editsByPath.size === 0) {
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `"${word}" cannot be renamed from here: it may be a keyword, or a library's. Nothing was changed.`,
    );
  }

  return writer.locks.hold([...editsByPath.keys()], async () => {
    const changes: FileChange[] = [];
    let diff = '';
    for (const path of [...editsByPath.keys()].sort()) {
      const name = paths.display(path);
      const edits = editsByPath.get(path) as TextEdit[];
      const { document, stamp } = await session.known(path);
      const { bytes, stats } = await loadFile(path, name);
      const fits = ({ range }: TextEdit): boolean => !document.getText(range) || document.getText(range).includes(word);
      if (stamp !== stampOf(path) || !edits.every(fits)) {
        throw new BerthError(
          'E_CONFLICT',
          `${name} is not as the language server saw it. Nothing was changed; try again.`,
        );
      }
      const after = TextDocument.applyEdits(document, edits);
      changes.push({ path, content: (await formatOfText(bytes, undefined, name)).encodeFile(after), basedOn: stats });
      diff += (await describeChange(name, document.getText(), after)).diff;
    }
    signal.throwIfAborted();
    await writer.apply(changes);
    const shown = fittingHead(diff);
    // The rename is done, so a search that fails must not make it look otherwise.
    const left = await session.project.mentions(word).catch(() => undefined);
    const stillNamedIn = word === newName ? [] : left && [...left.foreign, ...left.sources];
    return { diff: shown, changedFiles: changes.length, truncated: shown !== diff, stillNamedIn };
  });
}

function editsIn(reply: WorkspaceEdit | null): [string, TextEdit[]][] {
  if (!reply?.documentChanges) return Object.entries(reply?.changes ?? {});
  return reply.documentChanges.map((change) => {
    if ('edits' in change) return [change.textDocument.uri, change.edits as TextEdit[]];
    throw new BerthError(
      'E_UNSUPPORTED',
      'This rename would also move files. Nothing was changed; move_path moves them.',
    );
  });
}
