import { spawnSync } from 'node:child_process';
import { type TestContext, test } from 'vitest';

export function findProgram(name: string) {
  return spawnSync('sh', ['-c', 'command -v "$0"', name], { encoding: 'utf8' }).stdout.trim() || undefined;
}

/** `test`, for one that needs these programs. Without them it is skipped by name, or fails where `CI` is set. */
export function needs(...programs: string[]) {
  const missing = programs.filter((program) => !findProgram(program));
  return (name: string, body: (context: TestContext) => unknown, timeout?: number) =>
    test(
      name,
      (context) => {
        if (missing.length > 0 && process.env.CI) throw new Error(`.ci/run must install ${missing.join(', ')}`);
        context.skip(missing.length > 0, `needs the program ${missing.join(', ')}`);
        return body(context);
      },
      timeout,
    );
}
