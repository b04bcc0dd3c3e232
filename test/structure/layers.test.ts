import { expect, test } from 'vitest';
import { layerProblems } from '../../scripts/layers.ts';

const problemsIn = (files: Record<string, string>) => layerProblems(new Map(Object.entries(files)));

test('imports that point down, or to a public.ts, pass', () => {
  expect(
    problemsIn({
      'server/app/features.ts': "import { a } from '../features/a/manifest.ts';",
      'server/features/a/feature.ts': "import { b } from '../b/public.ts'; import { c } from '../../kernel/c/c.ts';",
      'server/kernel/c/c.ts': "import { d } from '../../lib/d.ts';",
    }),
  ).toEqual([]);
});

test.each([
  "import { a } from '../features/a/public.ts';",
  "import type { A } from '../features/a/public.ts';",
  "export { a } from '../features/a/public.ts';",
  "await import('../features/a/public.ts');",
  "declare module '../features/a/public.ts' {}",
])('an import that points up is a breach: %s', (line) => {
  expect(problemsIn({ 'server/kernel/c.ts': line })).toEqual([
    expect.stringContaining('may not import server/features'),
  ]);
});

test("a feature may reach neither a runtime nor another feature's insides", () => {
  const imports = "import { r } from '../../runtimes/local/index.ts'; import { b } from '../b/store.ts';";
  expect(problemsIn({ 'server/features/a/feature.ts': imports })).toEqual([
    expect.stringContaining("only the kernel's Runtime"),
    expect.stringContaining('through its public.ts'),
  ]);
});

test('parts that form a circle are named, though no two files do', () => {
  expect(
    problemsIn({
      'server/kernel/a/one.ts': "import { b } from '../b/one.ts';",
      'server/kernel/b/two.ts': "import { a } from '../a/two.ts';",
    }),
  ).toEqual(['These parts import one another: server/kernel/a -> server/kernel/b -> server/kernel/a.']);
});
