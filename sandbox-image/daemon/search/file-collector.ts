import { StringDecoder } from 'node:string_decoder';
import { ResultBudget } from '../result-budget.ts';
import type { Collector } from './ripgrep.ts';
import type { Scope } from './scope.ts';

/** Reads paths that each end with a NUL. */
export class FileCollector implements Collector {
  readonly files: string[] = [];
  full: Collector['full'];
  private readonly decoder = new StringDecoder();
  private readonly budget = new ResultBudget();
  private unfinished = '';

  constructor(
    private readonly scope: Scope,
    private readonly maxResults: number,
  ) {}

  get isEmpty(): boolean {
    return this.files.length === 0;
  }

  push(chunk: Buffer): void {
    const printed = (this.unfinished + this.decoder.write(chunk)).split('\0');
    this.unfinished = printed.pop() as string;
    for (const path of printed) {
      const file = this.scope.admit(path);
      if (file === undefined) continue;
      if (this.files.length === this.maxResults) this.full = 'max_results';
      else if (!this.budget.admits(file)) this.full = 'size';
      if (this.full) return;
      this.files.push(file);
    }
  }
}
