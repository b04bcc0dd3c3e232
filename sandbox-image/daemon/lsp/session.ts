import { existsSync } from 'node:fs';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { BerthError } from '../../protocol/errors.ts';
import { loadFile } from '../files/regular-file.ts';
import { formatOfText } from '../files/text/encoding.ts';
import type { WorkspacePaths } from '../paths.ts';
import type { LanguageConnection } from './connection.ts';
import { type Project, stampOf } from './project.ts';

const MOST_OPEN_FILES = 2000;

export interface Source {
  path: string;
  /** The text without its BOM. */
  document: TextDocument;
  stamp: string;
}

/**
 * What a language server has been told. A server's own file watcher is late or absent, so before each request the
 * project is compared with what the server last saw, and changed files are sent to it.
 */
export class Session {
  lastUsedAt = Date.now();
  private readonly sent = new Map<string, Source>();

  constructor(
    readonly connection: LanguageConnection,
    readonly project: Project,
    private readonly paths: WorkspacePaths,
    private stamps: Map<string, string>,
  ) {}

  /** False if the server has to start afresh: files came or went, or the project's settings changed. */
  async catchUp(now: Map<string, string>): Promise<boolean> {
    const changed = [...now.keys()].filter((path) => now.get(path) !== this.stamps.get(path));
    const isSameProject =
      now.size === this.stamps.size &&
      changed.every((path) => this.stamps.has(path) && this.languageOf(path)) &&
      [...this.sent.keys()].every((path) => existsSync(path));
    if (!isSameProject || !this.connection.isOpen || this.sent.size + changed.length > MOST_OPEN_FILES) return false;
    await this.sendAll([...changed, ...this.sent.keys()]);
    // Pyright checks a file's importers again after a change, and not after an opening.
    await this.sendAll(changed, true);
    this.stamps = now;
    return true;
  }

  /** A server knows only the files that a project file lists or an open one imports, and would miss the other uses. */
  async sendFilesWith(word: string): Promise<void> {
    const files = await this.project.filesWith(word);
    if (files.length > MOST_OPEN_FILES) {
      throw new BerthError(
        'E_TOO_LARGE',
        `"${word}" occurs in more than ${MOST_OPEN_FILES} files. search_text finds them.`,
      );
    }
    await this.sendAll(files);
  }

  /** `again` sends an unchanged file too, which makes a server check it anew. */
  async send(path: string, again = false): Promise<Source> {
    const earlier = this.sent.get(path);
    if (earlier?.stamp === stampOf(path) && !again) return earlier;
    const source = await this.read(path, (earlier?.document.version ?? 0) + 1);
    const { uri, version, languageId } = source.document;
    const text = source.document.getText();
    if (earlier)
      await this.connection.notify('textDocument/didChange', {
        textDocument: { uri, version },
        contentChanges: [{ text }],
      });
    else await this.connection.notify('textDocument/didOpen', { textDocument: { uri, version, languageId, text } });
    this.sent.set(path, source);
    return source;
  }

  /** A file as the server knows it. */
  async known(path: string): Promise<Source> {
    const sent = this.sent.get(path);
    if (sent) return sent;
    const source = await this.read(path, 0);
    return { ...source, stamp: this.stamps.get(path) ?? source.stamp };
  }

  private async sendAll(paths: string[], again = false): Promise<void> {
    for (const path of paths) {
      await this.send(path, again).catch((error) => {
        // The server reads such a file in its own way. A rename that reaches it is refused.
        if (!['E_ENCODING', 'E_BINARY', 'E_TOO_LARGE'].includes(error.code)) throw error;
      });
    }
  }

  private async read(path: string, version: number): Promise<Source> {
    const name = this.paths.display(path);
    const stamp = stampOf(path);
    const { bytes } = await loadFile(path, name);
    const text = (await formatOfText(bytes, undefined, name)).decodeFile(bytes);
    return {
      path,
      stamp,
      document: TextDocument.create(pathToFileURL(path).href, this.languageOf(path) ?? '', version, text),
    };
  }

  private languageOf(path: string): string | undefined {
    return this.connection.server.languages[extname(path).slice(1).toLowerCase()];
  }
}
