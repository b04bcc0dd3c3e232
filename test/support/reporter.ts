import type { Reporter } from 'vitest/node';

/** Names every skipped test with its reason, and ends with one plain line of totals. */
export default class SummaryReporter implements Reporter {
  onTestRunEnd: Reporter['onTestRunEnd'] = (modules) => {
    const counts = { passed: 0, failed: 0, skipped: 0, pending: 0 };
    for (const test of modules.flatMap((module) => [...module.children.allTests()])) {
      const result = test.result();
      counts[result.state]++;
      if (result.state === 'skipped' && result.note) console.log(`skipped: ${test.fullName} (${result.note})`);
    }
    console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
  };
}
