import { strictEqual } from 'node:assert';
import { rgPath } from '@vscode/ripgrep';
import { withBerth } from './support/berth.ts';
import { run } from './support/floors.ts';
import { ms, type Row, times } from './support/report.ts';
import { type Spawn, withSpawner } from './support/spawner.ts';
import { interleave } from './support/timing.ts';
import { makeTree, NEEDLE, NEEDLE_FILES } from './support/tree.ts';

const GOAL = 1.2;
const GLOB = '**/*.spec.ts';

export function measureSearch(): Promise<Row[]> {
  return withSpawner(async (spawn) => [
    ...(await onTreeOf(20_000, 60, spawn)),
    ...(await onTreeOf(200_000, 20, spawn)),
  ]);
}

function onTreeOf(size: number, rounds: number, spawn: Spawn): Promise<Row[]> {
  return withBerth({}, async ({ call, files }) => {
    makeTree(files, size);
    await run('sync', []);

    async function compare(tool: 'search_text' | 'glob_files', pattern: string, flags: string[]): Promise<Row> {
      const { berth, bare } = await interleave(
        {
          berth: async () => {
            const { structuredContent: found } = await call(tool, { pattern });
            strictEqual(('matches' in found ? found.matches : found.files).length, NEEDLE_FILES);
          },
          bare: async () => {
            const result = await spawn(rgPath, [...flags, './'], files);
            strictEqual(result.output.split('\n').length - 1, NEEDLE_FILES);
            return result;
          },
        },
        { rounds, warmUp: rounds / 4 },
      );
      return {
        work: `\`${tool}\`, ${size.toLocaleString('en')} files`,
        figure: `${ms(berth)}, ${times(berth / bare)}`,
        beside: `bare ripgrep ${ms(bare)}`,
        goal: `≤ ${GOAL}×`,
        met: berth / bare <= GOAL,
      };
    }

    return [
      await compare('search_text', NEEDLE, ['--line-number', NEEDLE]),
      await compare('glob_files', GLOB, ['--files', '--glob', GLOB]),
    ];
  });
}
