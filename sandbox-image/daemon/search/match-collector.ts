import type { Match } from '../../protocol/search.ts';
import { ResultBudget } from '../result-budget.ts';
import { type FoundLine, PrintedLine } from './printed-line.ts';
import type { Collector } from './ripgrep.ts';
import type { Scope } from './scope.ts';

const NEWLINE = 0x0a;
const BINARY_NOTICE = /\(found "\\0" byte around offset \d+\)\r?$/;

/** Reads matching lines and their context. Each context line goes to one match: the one before it, if that is near. */
export class MatchCollector implements Collector {
  readonly matches: Match[] = [];
  full: Collector['full'];
  private readonly budget = new ResultBudget();
  private current = new PrintedLine();
  private pathStart = '';
  private leading: NonNullable<Match['before']> = [];

  constructor(
    private readonly scope: Scope,
    private readonly maxResults: number,
    private readonly contextLines: number,
  ) {}

  get isEmpty(): boolean {
    return this.matches.length === 0;
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length && !this.full; ) {
      const end = chunk.indexOf(NEWLINE, start);
      this.current.add(chunk.subarray(start, end < 0 ? chunk.length : end));
      if (end < 0) return;
      const found = this.current.finish();
      this.current = new PrintedLine();
      start = end + 1;
      if (typeof found === 'string') this.pathStart = BINARY_NOTICE.test(found) ? '' : `${this.pathStart}${found}\n`;
      else this.take(found);
    }
  }

  private take({ path, line, text, isMatch, column }: FoundLine): void {
    const file = this.scope.admit(this.pathStart + path);
    this.pathStart = '';
    if (file === undefined) return;
    const last = this.matches.at(-1);
    if (isMatch) {
      const match: Match = { file, line, text, column, before: this.leading.length > 0 ? this.leading : undefined };
      this.leading = [];
      if (this.matches.length === this.maxResults) this.full = 'max_results';
      else if (this.budget.admits(match)) this.matches.push(match);
      else this.full = 'size';
    } else if (last?.file !== file || line - last.line > this.contextLines) {
      this.leading.push({ line, text });
    } else if (this.budget.admits(last.after ? { line, text } : { after: [{ line, text }] })) {
      last.after = [...(last.after ?? []), { line, text }];
    } else this.full = 'size';
  }
}
