import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';

const berth = useBerth();

test('null means absent, and numbers, booleans, arrays and objects may come as strings', async () => {
  berth.write({ 'lines.txt': 'one\ntwo\nthree\n' });
  const read = await berth.call('read_text_file', {
    path: 'lines.txt',
    start_line: '2',
    end_line: ' 2 ',
    tail: null,
    workspace: null,
  });
  expect(read.data).toMatchObject({ startLine: 2, endLine: 2 });
  const edits = JSON.stringify([{ old_string: 'two', new_string: '2', expected_occurrences: '1' }]);
  expect((await berth.call('edit_text_file', { path: 'lines.txt', edits, dry_run: 'True' })).data.diff).toContain('+2');
  expect(berth.read('lines.txt')).toContain('two');
  expect(await berth.sh('printf $NAME', { env: '{"NAME":"value"}' })).toBe('value');
});

test('a string that looks like JSON stays a string where one is wanted', async () => {
  await berth.call('write_text_file', { path: '123', content: '{"a": null}' });
  expect(berth.read('123')).toBe('{"a": null}');
});

test.each([
  ['read_text_file', { file_path: 'a' }, /no argument "file_path".*nearest is "path"/],
  ['read_text_file', { path: 'a', startLine: 1 }, /nearest is "start_line"/],
  ['read_text_file', {}, /"path" is required/],
  ['read_text_file', { path: 'a', start_line: 'first' }, /"start_line".*expected number/],
  [
    'edit_text_file',
    { path: 'a', edits: [{ oldString: 'a', new_string: 'b' }] },
    /"edits.0.oldString".*nearest is "old_string"/,
  ],
])('%s with %j names what is wrong', async (tool, args, message) => {
  const failure = await berth.fail(tool, args);
  expect(failure).toEqual({
    code: 'E_INVALID_ARGUMENT',
    message: expect.stringMatching(message),
    text: `E_INVALID_ARGUMENT: ${failure.message}`,
  });
});

test('only content may be longer than a million characters', async () => {
  const long = 'x'.repeat(1_000_001);
  expect(await berth.fail('list_files', { ignore: ['a', long] })).toMatchObject({
    code: 'E_TOO_LARGE',
    message: expect.stringContaining('"ignore.1" has 1000001 characters'),
  });
  expect((await berth.fail('list_files', { workspace: long })).code).toBe('E_TOO_LARGE');
  expect((await berth.fail('list_files', { workspace: long.slice(1) })).code).toBe('E_NOT_FOUND');
  await berth.call('write_text_file', { path: 'long', content: long });
  const edits = JSON.stringify([{ old_string: long, new_string: `${long}y` }]);
  await berth.call('edit_text_file', { path: 'long', edits });
  expect(await berth.sh('wc -c; wc -c < long', { stdin: long })).toBe('1000001\n1000002\n');
});

test('an unknown tool or workspace is named', async () => {
  expect((await berth.fail('read_file')).message).toMatch(/nearest is "read_/);
  expect(await berth.fail('list_files', { workspace: 'elsewhere' })).toMatchObject({
    code: 'E_NOT_FOUND',
    message: expect.stringContaining('"elsewhere"'),
  });
});

test('every tool has a plain input schema, all four annotations and no output schema', async () => {
  for (const tool of (await berth.agent.client.listTools()).tools) {
    expect(Object.keys(tool.annotations!).sort(), tool.name).toEqual([
      'destructiveHint',
      'idempotentHint',
      'openWorldHint',
      'readOnlyHint',
    ]);
    expect(JSON.stringify(tool.inputSchema), tool.name).not.toMatch(/"(\$ref|\$schema|anyOf|oneOf|allOf)"/);
    expect(tool.outputSchema, tool.name).toBeUndefined();
    expect('request_id' in (tool.inputSchema.properties ?? {}), tool.name).toBe(!tool.annotations!.readOnlyHint);
  }
});

test('workspace_info gives the toolchains, and running processes with their ports', async () => {
  const command = `node -e "require('net').createServer().listen(0, '127.0.0.1', () => console.log('up'))"`;
  const { id } = (await berth.call('start_background_process', { command, wait_for: 'up' })).data;
  const { data, text } = await berth.call('workspace_info');
  expect(data).toMatchObject({ name: 'default', runtime: 'local', toolchains: { node: process.versions.node } });
  expect(data.processes).toContainEqual(expect.objectContaining({ id }));
  const { port } = data.ports.find((each: any) => each.processId === id);
  expect(text).toContain(`port ${port}`);
});
