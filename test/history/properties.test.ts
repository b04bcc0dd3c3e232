import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { checkpoint, treeOf } from './support.ts';

const berth = useBerth({ env: { BERTH_HISTORY_AUTOMATIC: 'false' } });

type Node = { link: string } | { content: string; mode: number } | { children: Record<string, Node>; mode: number };

// Few names, so that two trees often hold different kinds of thing at one path. One character is one byte.
const name = fc.constantFrom('a', 'b', 'a.b', 'A', '.git', ' ', '-rf', 'caf\xe9', 'x\ny', '"\\');
const { children } = fc.letrec<{ node: Node; children: Record<string, Node> }>((tie) => ({
  children: fc.dictionary(name, tie('node'), { maxKeys: 6 }),
  node: fc.oneof(
    { maxDepth: 3 },
    fc.record({
      content: fc.constantFrom('', 'one', 'two', '\0\xff', 'long'.repeat(140_000)),
      mode: fc.constantFrom(0o644, 0o755, 0o400, 0o4755),
    }),
    fc.record({ link: fc.constantFrom('a', '..', '/nowhere', 'caf\xe9') }),
    fc.record({ children: tie('children'), mode: fc.constantFrom(0o755, 0o700, 0o555, 0o1777) }),
  ),
}));

const bytes = (text: string) => Buffer.from(text, 'latin1');

function empty(folder: string) {
  chmodSync(bytes(folder), 0o755);
  for (const name of readdirSync(bytes(folder), 'latin1')) {
    if (lstatSync(bytes(`${folder}/${name}`)).isDirectory()) empty(`${folder}/${name}`);
    rmSync(bytes(`${folder}/${name}`), { recursive: true });
  }
}

function build(folder: string, nodes: Record<string, Node>) {
  for (const [name, node] of Object.entries(nodes)) {
    const path = `${folder}/${name}`;
    if ('link' in node) symlinkSync(bytes(node.link), bytes(path));
    else {
      if ('content' in node) writeFileSync(bytes(path), bytes(node.content));
      else {
        mkdirSync(bytes(path));
        build(path, node.children);
      }
      chmodSync(bytes(path), node.mode);
    }
  }
}

function become(nodes: Record<string, Node>) {
  empty(berth.files);
  build(berth.files, nodes);
  return treeOf(berth.files);
}

test('any tree is restored over any other, and the restore undone', async () => {
  const property = fc.asyncProperty(children, children, async (first, second) => {
    const [saved, id] = [become(first), await checkpoint(berth)];
    const later = become(second);
    const { undoId, problems } = (await berth.call('restore_checkpoint', { id })).data;
    expect([treeOf(berth.files), problems]).toEqual([saved, []]);
    expect((await berth.call('show_changes', { since: id })).data.total).toBe(0);
    await berth.call('restore_checkpoint', { id: undoId });
    expect(treeOf(berth.files)).toEqual(later);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});

test('restoring one path gives that path as it was, and leaves what is beside it', async () => {
  const property = fc.asyncProperty(children, children, fc.nat(), async (first, second, pick) => {
    const [saved, id] = [become(first), await checkpoint(berth)];
    const later = become(second);
    const typable = Object.keys({ ...saved, ...later }).filter((path) => /^[^\xe9]+$/.test(path));
    fc.pre(typable.length > 0);
    const chosen = typable[pick % typable.length]!;
    await berth.call('restore_checkpoint', { id, paths: [`.${chosen}`] });
    const now = treeOf(berth.files);
    for (const path of Object.keys({ ...saved, ...later, ...now })) {
      const isInside = `${path}/`.startsWith(`${chosen}/`);
      const hadToBecomeFolder = chosen.startsWith(`${path}/`) && !later[path]?.startsWith('folder');
      expect(now[path], path).toBe((isInside || hadToBecomeFolder ? saved : later)[path]);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
