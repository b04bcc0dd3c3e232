import type { Position, TextDocument } from 'vscode-languageserver-textdocument';
import { BerthError } from '../../protocol/errors.ts';
import type { LspTarget } from '../../protocol/lsp.ts';
import type { Session, Source } from './session.ts';

const NAME = /[\p{ID_Continue}$]+/gu;

export function lineOf(document: TextDocument, line: number): string {
  return document.getText({ start: { line, character: 0 }, end: { line: line + 1, character: 0 } }).trimEnd();
}

/** The file that a request is about, and the place in it. */
export class Subject {
  readonly textDocument: { uri: string };

  constructor(
    readonly session: Session,
    readonly source: Source,
    private readonly target: LspTarget,
  ) {
    this.textDocument = { uri: source.document.uri };
  }

  /** The name at the target's line and column. A miss lists the names on that line, since models miscount columns. */
  name(): { word: string; position: Position } {
    const { path, line, column } = this.target;
    const { document } = this.source;
    if (line === undefined || line > document.lineCount) {
      throw new BerthError(
        'E_INVALID_ARGUMENT',
        `Give the line and column of a name. ${path} has ${document.lineCount} lines.`,
      );
    }
    const names = [...lineOf(document, line - 1).matchAll(NAME)];
    const index = (column ?? 0) - 1;
    const found = names.find((name) => name.index <= index && index <= name.index + name[0].length);
    if (found) return { word: found[0], position: { line: line - 1, character: found.index } };
    const choices = names.slice(0, 30).map((name) => `${name[0]} at ${name.index + 1}`);
    throw new BerthError(
      'E_INVALID_ARGUMENT',
      `Give the column of a name. Line ${line} of ${path} has ${choices.join(', ').slice(0, 1000) || 'none'}.`,
    );
  }
}
