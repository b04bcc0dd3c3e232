import { homedir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expand, formatAssignment, parseEnvFile, withAssignments } from '../../server/lib/settings/env-file.ts';
import { load, refusal } from './support.ts';

const RUNS = { seed: 3, numRuns: 200 };
const SECRET = 'a-secret-that-is-long-enough-0123456789';
const signs = (...more: string[]) =>
  fc.string({ unit: fc.constantFrom(...'ab1 \t"\'\\$#={}:-é', ...more), maxLength: 20 });

test('a file as people save and type it gives what a clean one does', () => {
  const clean = load({
    '.env': 'BERTH_PORT=9000\nBERTH_ALLOW_UNSANDBOXED=true\nBERTH_PUBLIC_URL=https://b.example\nBERTH_LOG_LEVEL=warn\n',
  });
  expect(clean).toMatchObject({
    BERTH_PORT: 9000,
    BERTH_ALLOW_UNSANDBOXED: true,
    BERTH_PUBLIC_URL: 'https://b.example',
  });
  const space = fc.constantFrom('', ' ', '\t', '\u00a0');
  const line = (name: string, ...values: string[]) =>
    fc
      .tuple(
        fc.constantFrom('', ' ', 'export ', '# note\n', '\n'),
        ...[space, space, space],
        fc.constantFrom('', '"', "'"),
        fc.constantFrom(...values),
        fc.constantFrom('', ' # note'),
      )
      .map(([lead, a, b, c, quote, value, note]) => `${lead}${name}${a}=${b}${quote}${value}${quote}${c}${note}`);
  const lines = fc.tuple(
    line('BERTH_PORT', '9000', ' 9000 '),
    line('BERTH_ALLOW_UNSANDBOXED', 'true', 'TRUE', 'Yes', '1', 'on'),
    line('BERTH_PUBLIC_URL', 'https://b.example/', 'https://B.Example/mcp', 'HTTPS://b.example:443/mcp/'),
    line('BERTH_LOG_LEVEL', 'warn', 'WARN'),
  );
  const saved = fc.tuple(lines, fc.constantFrom('', '\ufeff'), fc.constantFrom('\n', '\r\n', '\r'));
  fc.assert(
    fc.property(saved, ([each, mark, ending]) => {
      expect(load({ '.env': mark + each.join('\n').replaceAll('\n', ending) })).toEqual(clean);
    }),
    RUNS,
  );
});

test('any value that is written is read back, and changing one leaves the others', () => {
  const read = (text: string) => parseEnvFile(text).assignments.map((each) => [each.name, expand(each, () => 'set')]);
  fc.assert(
    fc.property(signs(), signs(), (first, second) => {
      const text = `${formatAssignment('A', first)}\n${formatAssignment('B', first)}\n`;
      expect(Object.fromEntries(read(withAssignments(text, { A: second })))).toEqual({ A: second, B: first });
    }),
    { ...RUNS, numRuns: 2000 },
  );
});

test('any text loads, or is refused with a line number', () => {
  fc.assert(
    fc.property(signs('\n', 'BERTH_PORT=', 'BERTH_PUBLIC_URL=', 'https://', '__proto__='), (text) => {
      const message = refusal({ '.env': text });
      if (message) expect(message).toMatch(/\.env:\d+: /);
    }),
    RUNS,
  );
});

test.each([
  ['BERTH_PORT=80a', 'BERTH_PORT: expected a whole number from 0 to 65535'],
  ['BERTH_PROT=80', 'BERTH_PROT: there is no such setting. The nearest is BERTH_PORT.'],
  ['berth_port=80', 'berth_port: there is no such setting. The nearest is BERTH_PORT.'],
  ['COMPOSE_PROFILE=domain', 'COMPOSE_PROFILE: there is no such setting. The nearest is COMPOSE_PROFILES.'],
  ['BERTH_ALLOW_UNSANDBOXED=maybe', 'BERTH_ALLOW_UNSANDBOXED: expected true or false'],
  ['BERTH_PUBLIC_URL=berth.example.com', 'BERTH_PUBLIC_URL: expected an address such as'],
  ['BERTH_PUBLIC_URL=https://example.com/berth', 'BERTH_PUBLIC_URL: expected an address with no path'],
  ['BERTH_HOST=b', 'BERTH_HOST: line 1 gives it another value'],
  [`BERTH_TOKEN="${SECRET}`, 'BERTH_TOKEN: its opening quote is never closed'],
  [`BERTH_TOKEN=“${SECRET}”`, 'BERTH_TOKEN: expected plain quotes'],
  [`BERTH_TOKEN=${SECRET}$rest`, 'BERTH_TOKEN: its $ names a variable that is not set'],
  [`MCP_AUTH_TOKEN=${SECRET}`, "MCP_AUTH_TOKEN: this is notion-cowork-bridge's setting. Berth's is BERTH_TOKEN."],
  [`${SECRET}=`, 'expected NAME=value'],
])('%s is refused by name and line, without its value', (line, words) => {
  const message = refusal({ '.env': `BERTH_HOST=a\r\n\r\n${line}\r\n` });
  expect(message).toContain(`.env:3: ${words}`);
  expect(message).not.toContain(SECRET);
});

test('the environment wins, an empty value is unset, and variables and ~ are filled in', () => {
  const text = `BERTH_PORT=1\nBERTH_HOST=\nBASE=~/x\nBERTH_WORKSPACE_DIR=$BASE/y\nBERTH_TOKEN=${SECRET}#1\nBERTH_RATE_LIMIT=7`;
  expect(load({ '.env': text }, { BERTH_PORT: '2', BERTH_RATE_LIMIT: '' })).toMatchObject({
    BERTH_PORT: 2,
    BERTH_HOST: '127.0.0.1',
    BERTH_WORKSPACE_DIR: `${homedir()}/x/y`,
    BERTH_TOKEN: `${SECRET}#1`,
    BERTH_RATE_LIMIT: 7,
  });
  expect(refusal({}, { BERTH_PORT: 'x' })).toMatch(/^In the environment: BERTH_PORT: /);
});

test('proxy variables count in lower case too', () => {
  const given = load({ '.env': 'no_proxy=a.example' }, { https_proxy: 'http://proxy.example:3128' });
  expect(given).toMatchObject({ HTTPS_PROXY: 'http://proxy.example:3128', NO_PROXY: ['a.example'] });
});

test('a file in another encoding, or too large, is refused as such', () => {
  expect(refusal({ '.env': Buffer.from('\ufeffBERTH_PORT=1', 'utf16le') })).toContain('Save it as UTF-8');
  expect(refusal({ '.env': '#'.repeat(2 ** 20 + 1) })).toContain('1 MB');
});
