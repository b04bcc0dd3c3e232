import { execFile } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LanguageServer } from '../../protocol/lsp.ts';
import type { DaemonContext } from '../context.ts';
import { isInside } from '../paths.ts';

const MOST_NAMED_FILES = 50;
const WITH_WORD = ['--files-with-matches', '--fixed-strings', '--word-regexp', '-e'];
const NEVER_SOURCES = ['.git', 'node_modules', '.venv', 'venv', '__pycache__'];

/** The files that one language server looks after. */
export class Project {
  readonly root: string;

  constructor(
    private readonly context: DaemonContext,
    private readonly server: LanguageServer,
    file: string,
  ) {
    const top = context.paths.root;
    this.root = top;
    // The outermost, so that a rename in one package of many reaches the others.
    for (let folder = dirname(file); isInside(top, folder); folder = dirname(folder)) {
      if (server.projectFiles.some((name) => existsSync(join(folder, name)))) this.root = folder;
    }
  }

  /** Each source and project file, with a stamp that changes when the file does. */
  async stamps(): Promise<Map<string, string>> {
    const files = await this.find([...this.sourcePatterns(), ...this.server.projectFiles], ['--files']);
    return new Map(files.map((path) => [path, stampOf(path)]));
  }

  filesWith(word: string): Promise<string[]> {
    return this.find(this.sourcePatterns(), [...WITH_WORD, word]);
  }

  /** Files that hold a word, for showing: `foreign` ones are in languages that the server does not read. */
  async mentions(word: string): Promise<{ foreign: string[]; sources: string[] }> {
    const [all, sources] = await Promise.all([this.find(['*'], [...WITH_WORD, word]), this.filesWith(word)]);
    const known = new Set(sources);
    const shown = (paths: string[]): string[] =>
      paths
        .sort()
        .slice(0, MOST_NAMED_FILES)
        .map((path) => this.context.paths.display(path));
    return { foreign: shown(all.filter((path) => !known.has(path))), sources: shown(sources) };
  }

  private sourcePatterns(): string[] {
    return Object.keys(this.server.languages).map((extension) => `*.${extension}`);
  }

  private find(names: string[], args: string[]): Promise<string[]> {
    const scope = [
      ...['--no-config', '--null', '--hidden', '--no-require-git', '--no-messages', '--type=wanted'],
      ...names.map((name) => `--type-add=wanted:${name}`),
      ...NEVER_SOURCES.map((name) => `--glob=!${name}`),
    ];
    return new Promise((resolve, reject) => {
      execFile(
        join(this.context.bundleDir, 'rg'),
        [...scope, ...args, this.root],
        { maxBuffer: 2 ** 28 },
        (error, stdout) => {
          // An exit code stands for no match, or for a file that cannot be read.
          if (error && typeof error.code !== 'number') reject(error);
          else resolve(stdout.split('\0').slice(0, -1));
        },
      );
    });
  }
}

export function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}
