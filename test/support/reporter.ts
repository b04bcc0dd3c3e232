import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Reporter, TestModule, Vitest } from 'vitest/node';
import { CALLED_TOOLS, PROJECT } from './paths.ts';

/** Names every skipped test with its reason, fails a whole run that left a tool uncalled, and ends with the totals. */
export default class SummaryReporter implements Reporter {
  private vitest!: Vitest;

  onInit(vitest: Vitest) {
    this.vitest = vitest;
  }

  async onTestRunEnd(modules: readonly TestModule[]) {
    const counts = { passed: 0, failed: 0, skipped: 0, pending: 0 };
    let lacksProgram = false;
    for (const test of modules.flatMap((module) => [...module.children.allTests()])) {
      const result = test.result();
      counts[result.state]++;
      if (result.state !== 'skipped' || !result.note) continue;
      console.log(`skipped: ${test.fullName} (${result.note})`);
      lacksProgram ||= !process.env.CI && result.note.startsWith('needs the program ');
    }
    const uncalled = (await this.isWholeSuite(modules)) ? uncalledTools() : [];
    if (uncalled.length > 0) {
      console.log(`No test called ${uncalled.join(', ')} with success.`);
      if (!lacksProgram) process.exitCode = 1;
    }
    console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
  }

  /** Files that `--exclude` leaves out do not count, so `npm test` alone has to call every tool. */
  private async isWholeSuite(modules: readonly TestModule[]) {
    const all = await this.vitest.globTestSpecifications();
    return modules.length === all.length && !this.vitest.config.testNamePattern;
  }
}

/** Another test holds the reference to the server's own list. */
function uncalledTools() {
  const called = new Set(readFileSync(CALLED_TOOLS, 'utf8').split('\n'));
  const names = readFileSync(join(PROJECT, 'docs/reference/tools.md'), 'utf8').match(/(?<=^### )\w+$/gm) ?? [];
  return names.filter((name) => !called.has(name));
}
