import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { needs } from '../support/programs.ts';
import { install } from './install.ts';

const berth = useBerth();
const withTypeScript = needs('typescript-language-server');
const withPython = needs('pyright-langserver');
const lines = async (input, on = berth) => (await on.call('lsp_query', input)).text.split('\n');
const sessionsOf = async (on) => (await on.call('lsp_session_list')).data.sessions;

withTypeScript('TypeScript: each kind of question, and edits by tools and by commands are seen at once', async () => {
  install(berth, 'typescript-language-server', 'typescript');
  berth.write({
    'app/tsconfig.json': '{"compilerOptions":{"strict":true}}',
    'app/area.ts': '/** Of a square. */\nexport function area(side: number) {\n  return side * side;\n}\n',
    'app/main.ts': "import { area } from './area';\nconst size: string = area(2);\n",
  });
  const at = { path: 'app/main.ts', line: 2, column: 23 };
  const problems = () => lines({ action: 'diagnostics', path: at.path });
  expect(await problems()).toEqual([
    "app/main.ts:2:7: error: Type 'number' is not assignable to type 'string'. (TS2322)",
  ]);
  expect(await lines({ action: 'definition', ...at })).toEqual([
    'app/area.ts:2:17: export function area(side: number) {',
  ]);
  expect(await lines({ action: 'references', ...at })).toHaveLength(3);
  expect((await lines({ action: 'hover', ...at })).join('\n')).toMatch(/area\(side: number\): number.*Of a square/s);
  expect(await lines({ action: 'symbols', path: 'app/area.ts' })).toEqual(['app/area.ts:2:17: function: area']);
  expect((await berth.fail('lsp_query', { action: 'hover', ...at, column: 20 })).message).toContain('area at 22');

  const [{ pid }] = await sessionsOf(berth);
  await berth.sh("sed -i 's/side \\* side/String(side)/' app/area.ts");
  expect(await problems()).toEqual(['[No diagnostics found for app/main.ts.]']);
  await berth.call('edit_text_file', { path: at.path, edits: [{ old_string: 'area(2)', new_string: 'area()' }] });
  expect((await problems())[0]).toContain('Expected 1 arguments');
  expect(await sessionsOf(berth)).toMatchObject([{ server: 'typescript', root: 'app', pid }]);
  await berth.sh('rm app/area.ts');
  expect((await problems())[0]).toContain("Cannot find module './area'");
});

withTypeScript(
  'a rename reaches files that no project lists, keeps their endings and BOM, and is all or nothing',
  async () => {
    install(berth, 'typescript-language-server', 'typescript');
    const files = {
      'loose/package.json': '{}',
      'loose/a.js': '\uFEFFexport const total = 1;\r\nexport const text = "total";\r\n',
      'loose/b c.js': "import { total } from './a.js';\nconsole.log('😀', total);\n",
    };
    berth.write(files);
    const input = { path: 'loose/a.js', line: 1, column: 14, new_name: 'sum$' };
    chmodSync(join(berth.files, 'loose/b c.js'), 0o444);
    expect((await berth.fail('lsp_rename', input)).code).toBe('E_PERMISSION');
    expect(berth.read('loose/a.js')).toBe(files['loose/a.js']);

    chmodSync(join(berth.files, 'loose/b c.js'), 0o644);
    const { data } = await berth.call('lsp_rename', input);
    expect(data.diff).toContain("+console.log('😀', sum$);");
    expect(berth.read('loose/a.js')).toBe('\uFEFFexport const sum$ = 1;\r\nexport const text = "total";\r\n');
    expect(berth.read('loose/b c.js')).toBe("import { sum$ } from './a.js';\nconsole.log('😀', sum$);\n");
    expect((await berth.fail('lsp_rename', { ...input, new_name: 'a b' })).code).toBe('E_INVALID_ARGUMENT');
  },
);

withTypeScript('references and a rename name the files that they miss, but none that the policy guards', async () => {
  const own = ownBerth({ config: { policy: { rules: [{ tier: 'deny', path: '.env' }] } } });
  install(own, 'typescript-language-server', 'typescript');
  (await own.open()).write({
    'package.json': '{}',
    'price.ts': 'export function price() {}\n',
    'main.ts': "import { price } from './price.ts';\nprice();\n",
    'App.vue': "<script>import { price } from './price.ts';</script>\n",
    'notes.md': 'prices\n',
    '.env': 'price=1\n',
    'node_modules/a/index.js': 'price',
  });
  const at = { path: 'price.ts', line: 1, column: 17 };
  expect((await own.call('lsp_query', { action: 'references', ...at })).data.alsoNamedIn).toEqual(['App.vue']);
  const { data, text } = await own.call('lsp_rename', { ...at, new_name: 'cost' });
  // main.ts was changed, and still has the word in a path.
  expect(data).toMatchObject({ changedFiles: 2, stillNamedIn: ['App.vue', 'main.ts'] });
  expect(text).toMatch(/^Changed 2 files.\n\[The old name is still in .*App.vue/);
  expect(text).not.toContain('.env');
});

withPython('Python: diagnostics follow a command, a rename crosses files, and a killed server comes back', async () => {
  install(berth, 'pyright-langserver');
  berth.write({
    'py/pyproject.toml': '',
    'py/shapes.py': 'def area(side: int) -> int:\n    return side * side\n',
    'py/main.py': 'from shapes import area\n\nsize: str = area(2)\n',
  });
  const problems = () => lines({ action: 'diagnostics', path: 'py/main.py' });
  expect((await problems())[0]).toMatch(/^py\/main.py:3:13: error: .*"int".*"str"/);
  await berth.sh("sed -i 's/-> int/-> str/' py/shapes.py");
  expect(await problems()).toEqual(['[No diagnostics found for py/main.py.]']);

  const serverPid = async () => (await sessionsOf(berth)).find(({ server }) => server === 'python').pid;
  const rename = (name) => berth.call('lsp_rename', { path: 'py/shapes.py', line: 1, column: 5, new_name: name });
  await berth.sh(`kill -9 ${await serverPid()}`);
  await rename('surface');
  expect(berth.read('py/main.py')).toBe('from shapes import surface\n\nsize: str = surface(2)\n');

  // Its end is noticed only after the call has been given to it.
  const pid = await serverPid();
  await berth.sh(`kill -STOP ${pid}; (sleep 1; kill -9 ${pid}) >/dev/null 2>&1 &`);
  await rename('extent');
  expect(berth.read('py/main.py')).toBe('from shapes import extent\n\nsize: str = extent(2)\n');
});

withPython('a configured server comes first, and stops when idle', async () => {
  const config = {
    language_servers: { own: { command: 'pyright-langserver --stdio', languages: { '.PY': 'python' } } },
  };
  const own = ownBerth({ config, env: { BERTH_LSP_IDLE_MINUTES: '0.05' } });
  install(own, 'pyright-langserver');
  (await own.open()).write({ 'a.py': 'class Box:\n    def open(self): ...\n' });
  expect(await lines({ action: 'symbols', path: 'a.py' }, own)).toEqual([
    'a.py:1:7: class: Box',
    'a.py:2:9: method: Box.open',
  ]);
  const [{ server, pid }] = await sessionsOf(own);
  expect(server).toBe('own');
  await expect.poll(() => sessionsOf(own)).toEqual([]);
  await expect.poll(() => own.sh(`test -d /proc/${pid} || echo gone`)).toBe('gone\n');
});

test('a missing server says how to install it, and an unknown language how to add one', async () => {
  const go = { command: 'no-such-server', languages: { go: 'go' }, install: 'go install the-server' };
  const own = await ownBerth({ config: { language_servers: { go } } }).open();
  own.write({ 'a.go': '', 'a.zig': '' });
  const failure = (path) => own.fail('lsp_query', { action: 'symbols', path });
  expect((await failure('a.go')).text).toMatch(/^E_UNSUPPORTED: .*go install the-server/);
  expect((await failure('a.zig')).text).toMatch(/^E_UNSUPPORTED: .*language_servers/);
  expect((await failure('b.go')).code).toBe('E_NOT_FOUND');
  expect(await sessionsOf(own)).toEqual([]);
});

withPython('a fifth server takes the place of the one idle longest', async () => {
  const own = ownBerth();
  install(own, 'pyright-langserver');
  await own.open();
  for (const project of 'abcde') {
    own.write({ [`${project}/pyproject.toml`]: '', [`${project}/main.py`]: 'x = 1\n' });
    await lines({ action: 'symbols', path: `${project}/main.py` }, own);
  }
  expect((await sessionsOf(own)).map(({ root }) => root)).toEqual([...'bcde']);
});
