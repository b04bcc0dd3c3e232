// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shell's
import { spawnSync } from 'node:child_process';
import { createHash, generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { beforeAll, describe, expect, test } from 'vitest';
import { ownBerth, useBerth } from '../support/berth.ts';
import { MAIN } from '../support/paths.ts';
import { addPerson } from '../support/people.ts';

const VALUE = 'Zq8xLm3vT9kWp2Rd7Hs5Yb4Nc6Jf1Gt0';
const MASK = '[masked:API_KEY]';
/** Any four characters of the value in a row. */
const PIECE = new RegExp(Array.from({ length: VALUE.length - 3 }, (_, at) => VALUE.slice(at, at + 4)).join('|'));

const berth = useBerth({ config: { workspaces: { other: {}, named: { secrets: ['api_key', 'LATER'] } } } });
const set = (name: string, value: string) =>
  berth.api('PUT', '/api/secrets/:name', { name, value, workspaces: ['default'] });
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const sumOf = async (name: string, workspace = 'default') =>
  (await berth.sh(`printf %s "$${name}" | sha256sum`, { workspace })).slice(0, 64);

beforeAll(async () => {
  await berth.sh('true');
  const stored = await berth.cliWithInput(`\uFEFF${VALUE} \r\n`, 'secret', 'set', 'API_KEY', '--workspace', 'default');
  expect(stored.stdout).toContain('default, named');
});

describe('a secret', () => {
  test('is a variable in the chosen workspaces only', async () => {
    expect([await sumOf('API_KEY'), await sumOf('API_KEY', 'named')]).toEqual([sha256(VALUE), sha256(VALUE)]);
    expect(await sumOf('API_KEY', 'other')).toBe(sha256(''));
    const { data } = await berth.call('workspace_info', { workspace: 'named' });
    expect(data).toMatchObject({ secretVariables: ['API_KEY'], secretsNotYetStored: ['LATER'] });
  });

  test('is given, taken and removed from the command line', async () => {
    await set('PASSING', 'a-passing-value');
    await berth.cli('secret', 'give', 'passing', 'other');
    expect(await berth.sh('echo $PASSING', { workspace: 'other' })).toBe('[masked:PASSING]\n');
    await berth.cli('secret', 'take', 'PASSING', 'other');
    expect(await sumOf('PASSING', 'other')).toBe(sha256(''));
    expect((await berth.cli('secret', 'take', 'API_KEY', 'named')).stderr).toContain('configuration file');
    await berth.cli('secret', 'remove', 'PASSING');
    expect(await sumOf('PASSING')).toBe(sha256(''));
    expect((await berth.cli('secret')).stdout).toMatch(/^NAME.*\nAPI_KEY +default, named .*\n$/);
  });

  test('is not replaced by one whose name differs only in letter case', async () => {
    const refused = await berth.cliWithInput('another-value', 'secret', 'set', 'api_key', '--workspace', 'other');
    expect(refused.stderr).toContain('differs from the secret API_KEY only in letter case');
    await expect(set('Api_Key', 'another-value')).rejects.toMatchObject({ code: 'E_CONFLICT' });
    expect([await sumOf('API_KEY'), await sumOf('API_KEY', 'other')]).toEqual([sha256(VALUE), sha256('')]);

    await set('RESPELLED', 'the-old-value');
    await berth.cli('secret', 'give', 'RESPELLED', 'other');
    await berth.cli('secret', 'remove', 'RESPELLED');
    expect(await set('respelled', 'the-new-value')).toMatchObject({
      name: 'respelled',
      workspaces: [{ name: 'default' }],
    });
    await berth.cli('secret', 'remove', 'respelled');
  });

  test('goes with a fork, whose files may hold it', async () => {
    await berth.call('create_workspace', { name: 'fork', from_workspace: 'default' });
    expect(await berth.sh('echo $API_KEY', { workspace: 'fork' })).toBe(`${MASK}\n`);
    await berth.call('delete_workspace', { name: 'fork' });
  });

  test('can be typed, and is not echoed', async () => {
    const args = [MAIN, 'secret', 'set', 'TYPED', '--workspace', 'default'];
    // node-pty would pass an unset variable on as the word "undefined".
    const env = Object.fromEntries(Object.entries(berth.env).filter(([, value]) => value !== undefined));
    const terminal = spawn(process.execPath, args, { cwd: berth.dir, env });
    let shown = '';
    terminal.onData((text) => {
      shown += text;
    });
    await expect.poll(() => shown, { timeout: 20_000 }).toContain('not shown');
    terminal.write('typed-in-value\r');
    await expect.poll(() => shown, { timeout: 20_000 }).toContain('Stored');
    expect(shown).not.toContain('typed-in');
    expect(await sumOf('TYPED')).toBe(sha256('typed-in-value'));
  });

  test.each([
    ['SHORT', '1234', '8 characters'],
    ['WIDE', 'u\0t\0f\0-\0sixteen', 'UTF-8'],
    ['HUGE', 'x'.repeat(40_000), 'at most'],
    ['PATH', VALUE, 'for itself'],
    ['my-key', VALUE, "variable's name"],
  ])('%s is refused with its cause', async (name, value, cause) => {
    await expect(set(name, value)).rejects.toThrow(cause);
  });

  test('is managed by owners alone', async () => {
    const member = await addPerson(berth, 'member', 'member');
    await expect(
      member.api('PUT', '/api/workspaces/:workspace/secrets/:name', { workspace: 'other', name: 'API_KEY' }),
    ).rejects.toThrow();
    await expect(member.api('GET', '/api/secrets')).rejects.toThrow();
    expect(await sumOf('API_KEY', 'other')).toBe(sha256(''));
  });
});

describe('masking', () => {
  const slowly = 'for ((i = 0; i < ${#API_KEY}; i++)); do printf %s "${API_KEY:i:1}"; sleep 0.01; done; echo';

  test('holds on both streams, a byte at a time', async () => {
    const { data } = await berth.call('run_terminal_command', {
      command: `${slowly}; echo $API_KEY >&2`,
      request_id: 'a',
    });
    expect(data).toMatchObject({ stdout: `${MASK}\n`, stderr: `${MASK}\n` });
  });

  test('holds between two reads, and at every cursor', async () => {
    const command = 'printf "start ${API_KEY:0:20}"; read; echo "${API_KEY:20} end"';
    const { data } = await berth.call('start_background_process', { command, wait_for: 'start' });
    expect(data.output).toBe('start ');
    await berth.call('write_process_input', { id: data.id, text: '\n', wait_for: 'end' });
    for (let cursor = 0; cursor < 24; cursor += 3) {
      const page = await berth.call('read_process_output', { id: data.id, cursor });
      expect(page.data.output).toBe(`start ${MASK} end\n`.slice(cursor));
    }
  });

  test('holds where long output is cut', async () => {
    const { text, data } = await berth.call('run_terminal_command', {
      command: 'yes $API_KEY | tr -d "\\n" | head -c 6400000',
    });
    expect(data.outputTruncated).toBe(true);
    expect(text).not.toMatch(PIECE);
  });

  test('holds on a screen that wraps it, and typing still echoes', async () => {
    const command = `echo "0123456789 $API_KEY"; ${slowly}; echo ready; cat`;
    const { data } = await berth.call('start_background_process', { command, tty: true, cols: 20, wait_for: 'ready' });
    expect((await berth.call('write_process_input', { id: data.id, text: 'Zq' })).data.output).toBe('Zq');
    const { data: read } = await berth.call('read_process_output', { id: data.id, screen: true });
    expect(read.screen.replaceAll('\n', '')).toMatch(/\[masked:API_KEY\].{0,3}\[masked:API_KEY\]/);
    expect(read.screen + read.output).not.toMatch(PIECE);
  });

  test('holds in files, searches, diffs and errors, and where they cut a long line', async () => {
    berth.write({ '.env': `A=1\nKEY=${VALUE}\n`, 'long.txt': `needle${VALUE.repeat(2000)}` });
    const page = await berth.call('read_text_file', { path: 'long.txt' });
    const replies = [
      page,
      await berth.call('read_text_file', { path: 'long.txt', start_line: 1, start_column: page.data.nextColumn }),
      await berth.call('read_text_file', { path: '.env' }),
      await berth.call('search_text', { pattern: 'needle|KEY=' }),
      await berth.call('edit_text_file', { path: '.env', edits: [{ old_string: 'A=1', new_string: 'A=2' }] }),
      await berth.fail('edit_text_file', {
        path: '.env',
        edits: [{ old_string: `A=2\nKEY=${VALUE}x`, new_string: '' }],
      }),
    ];
    for (const reply of replies) {
      expect(reply.text).toContain(MASK);
      expect(JSON.stringify(reply)).not.toMatch(PIECE);
    }
    expect((await berth.fail('read_bytes', { path: '.env', length: 20 })).message).toContain('API_KEY');
    expect(atob((await berth.call('read_bytes', { path: '.env', length: 4 })).data.base64)).toBe('A=2\n');
  });

  test("holds in an app's reply, also where that is cut", async () => {
    const serve = `require('http').createServer((q, r) => r.end(process.env.API_KEY.repeat(q.url.slice(1)))).listen(3000)`;
    const { data } = await berth.call('start_background_process', {
      command: `node -e "${serve}"`,
      wait_for_port: 3000,
    });
    for (const path of ['/1', '/5000']) {
      const reply = await berth.call('http_probe', { port: 3000, path });
      expect(reply.text).toContain(MASK);
      expect(JSON.stringify(reply)).not.toMatch(PIECE);
    }
    await berth.call('stop_background_process', { id: data.id });
  });

  test('holds for each line of a key, which arrives whole', async () => {
    const key = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    }) as string;
    await set('PEM', key.replaceAll('\n', '\r\n'));
    expect(await sumOf('PEM')).toBe(sha256(key));
    expect(await berth.sh('printf %s "$PEM" | tee key.pem | sed -n 2p')).toBe('[masked:PEM]\n');
    expect((await berth.call('read_text_file', { path: 'key.pem', start_line: 3, end_line: 3 })).data.text).toBe(
      '[masked:PEM]\n',
    );
  });

  test('a write with the mask in it is refused, and the file stays', async () => {
    berth.write({ 'app.env': `KEY=${VALUE}\n` });
    const { text } = (await berth.call('read_text_file', { path: 'app.env' })).data;
    const writes = {
      write_text_file: { path: 'app.env', content: `${text}B=2\n` },
      edit_text_file: { path: 'app.env', edits: [{ old_string: 'KEY=', new_string: text }] },
      apply_patch: { patch: `*** Begin Patch\n*** Add File: copy.env\n+${text}*** End Patch\n` },
      run_terminal_command: { command: `cat > app.env <<'END'\n${text}END` },
    };
    for (const [tool, input] of Object.entries(writes))
      expect((await berth.fail(tool, input)).message).toContain('$API_KEY');
    expect(berth.read('app.env')).toBe(`KEY=${VALUE}\n`);
    await berth.call('write_text_file', { path: 'notes.md', content: '[masked:SOME_OTHER_NAME]' });
  });

  test('a process keeps its old value masked through a change and a restart', async () => {
    await set('ROTATED', 'the-first-value');
    const { data } = await berth.call('start_background_process', { command: 'read; echo "$ROTATED done"' });
    await set('ROTATED', 'the-second-value');
    await berth.restart();
    const { data: late } = await berth.call('write_process_input', { id: data.id, text: '\n', wait_for: 'done' });
    expect(late.output).toBe('[masked:ROTATED] done\n');
    expect(await sumOf('ROTATED')).toBe(sha256('the-second-value'));
  });

  test("the value is nowhere in the server's own files or answers, even after an agent has typed it", async () => {
    // One that no file of the workspace has held, since checkpoints keep those as they are.
    const value = 'Mw5tR8zQ2nXc7Lp4Vb9Kd3Hy6';
    await set('UNFILED', value);
    await berth.call('run_terminal_command', { command: `echo ${value}`, request_id: 'typed' });
    await berth.attempt('read_text_file', { path: value });
    expect(JSON.stringify(berth.auditEntries())).toContain('echo [masked:UNFILED]');
    expect(JSON.stringify(await berth.api('GET', '/api/secrets')) + berth.output).not.toContain(value);
    const holders = (text: string) =>
      spawnSync('grep', ['-rl', '-Dskip', '--exclude-dir=state', text, '.'], { cwd: berth.dataDir, encoding: 'utf8' })
        .stdout;
    expect([holders(value), holders('masked:UNFILED')]).toEqual(['', expect.stringContaining('audit/')]);
  });
});

test('a secret whose key is lost is reported, and can be set again', async () => {
  const own = ownBerth();
  await own.cliWithInput(VALUE, 'secret', 'set', 'LOST');
  writeFileSync(join(own.dataDir, 'secret.key'), Buffer.alloc(32));
  expect((await own.cli('secret')).stdout).toContain('does not decrypt');
  await own.cliWithInput(VALUE, 'secret', 'set', 'LOST');
  expect((await own.cli('secret')).stdout).not.toContain('does not decrypt');
});
