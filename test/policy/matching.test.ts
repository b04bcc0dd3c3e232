import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyPatch } from '../../server/features/files/tools/apply-patch.ts';
import { fileTools } from '../../server/features/files/tools/index.ts';
import { policyDocument } from '../../server/features/policy/document.ts';
import { Judge } from '../../server/features/policy/rules/judge.ts';
import { processTools } from '../../server/features/processes/tools/index.ts';

const SEEDED = { seed: 5, numRuns: 300 };
const judge = new Judge();

function judging(tier, ...given) {
  const { rules } = policyDocument.parse({ rules: given });
  return (input, name = 'run_terminal_command', subjects?) => {
    const tool = [...fileTools, ...processTools(undefined as never, undefined as never)].find(
      (each) => each.name === name,
    )!;
    const call = typeof input === 'string' ? { command: input } : input;
    return judge.verdict(
      { enabled: true, tier, rules },
      { tool, input: call, subjects: subjects ?? tool.subjects!(call) },
    ).tier;
  };
}

const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
const spelling = (word: string) =>
  fc.constantFrom(word, `"${word}"`, quote(word), `\\${word}`, `$'${word}'`, `${word[0]}''${word.slice(1)}`);
const gap = fc.constantFrom(' ', '   ', '\t', ' \\\n ');
const gitPush = fc
  .tuple(fc.constantFrom('', 'A=1 '), spelling('git'), gap, fc.constantFrom('', '-C x '), spelling('push'))
  .map((parts) => parts.join(''));
/** Each runs what it is given exactly once. */
const RUNNERS: ((script: string) => string)[] = [
  (script) => `true && { ${script}\n}`,
  (script) => `false || ( ${script}\n)`,
  (script) => `true; ${script}`,
  (script) => `# comment\n${script}`,
  (script) => `true | { ${script}\n}`,
  (script) => `: "$( ${script}\n)"`,
  (script) => `x=$( ${script}\n)`,
  (script) => `: "\${unset:-$( ${script}\n)}"`,
  (script) => `if true; then ${script}\nfi`,
  (script) => `for i in 1; do ${script}\ndone`,
  (script) => `case a in a) ${script}\n;; esac`,
  (script) => `f() { ${script}\n}; f`,
  (script) => `bash -c ${quote(script)}`,
  (script) => `env A=1 nice bash -ec ${quote(script)}`,
  (script) => `eval ${quote(script)}`,
  (script) => `bash <<< ${quote(script)}`,
];
const nested = (core: fc.Arbitrary<string>) =>
  fc
    .tuple(core, fc.array(fc.constantFrom(...RUNNERS), { maxLength: 4 }))
    .map(([script, runners]) => runners.reduce((inner, run) => run(inner), script));

describe('a rule that restricts', () => {
  const tierOf = judging(
    'open',
    { tier: 'ask', command: 'git push', except: 'git stash' },
    { tier: 'deny', command: ['git push --force', 'rm -rf', 'psql *prod*'] },
  );

  test.each([
    ['a && git push', 'ask'],
    ['/usr/bin/git -C repo push origin', 'ask'],
    ['sudo -u x timeout 5 git push', 'ask'],
    ['echo `git push`', 'ask'],
    ['cat <(git push)', 'ask'],
    ['cat <<E\n$(git push)\nE', 'ask'],
    ["bash <<'E'\ngit push\nE", 'ask'],
    ["echo 'git push' | sh", 'ask'],
    ['find . -exec git push \\;', 'ask'],
    ['git push\r\n', 'ask'],
    ['echo a\r#; git push', 'ask'],
    ['git push\nif (((', 'ask'],
    ['git stash && git push', 'ask'],
    ['git push origin --force', 'deny'],
    ['git push; rm x -f -r', 'deny'],
    ['rm -vfr x', 'deny'],
    ['psql -h eu-prod-1', 'deny'],
    ['git stash push', 'open'],
    ['git commit -m "git push"', 'open'],
    ['echo git push # git push', 'open'],
    ["cat <<'E'\ngit push\nE", 'open'],
    ['git status; push', 'open'],
    ['rm -r x', 'open'],
  ])('%j is %s', (command, tier) => expect(tierOf(command)).toBe(tier));

  test("reads a shell's input, and what is typed into a process", () => {
    expect(tierOf({ command: 'bash', stdin: 'git push' })).toBe('ask');
    expect(tierOf({ command: 'cat', stdin: 'git push' })).toBe('open');
    expect(tierOf({ id: 'p', text: 'git push', keys: ['Enter'] }, 'write_process_input')).toBe('ask');
    expect(tierOf({ id: 'p', text: 'ls\rgit push\r' }, 'write_process_input')).toBe('ask');
  });

  test('finds the command however it is spelled and nested', () => {
    fc.assert(
      fc.property(nested(gitPush), (script) => tierOf(script) === 'ask'),
      SEEDED,
    );
  });

  test('agrees with bash on whether the command runs', () => {
    const mention = gitPush.map((command) => `: ${quote(command)}`);
    const standIn = 'git() { echo ran >&3; }; export -f git; exec 3>&1\n';
    fc.assert(
      fc.property(nested(fc.oneof(gitPush, mention)), (script) => {
        const ran = execFileSync('bash', ['-c', standIn + script], { encoding: 'utf8' }).includes('ran');
        expect(tierOf(script)).toBe(ran ? 'ask' : 'open');
      }),
      { ...SEEDED, numRuns: 100 },
    );
  });

  test('is not undone by whatever follows, and nothing makes it throw', () => {
    const noise = fc.string({ unit: fc.constantFrom(...'ab $(){}[]<>|&;\'"`\\\n#=*', 'if ', 'sh -c ', '<<') });
    fc.assert(
      fc.property(gitPush, noise, (command, text) => tierOf(`${command}\n${text}`) === 'ask'),
      { ...SEEDED, numRuns: 1000 },
    );
  });

  test('holds beyond the limits of parsing', () => {
    expect(tierOf(`${'$('.repeat(5000)}git push${')'.repeat(5000)}`)).toBe('ask');
    expect(tierOf(`${'eval '.repeat(20_000)}git push`)).toBe('ask');
    expect(() => tierOf('true; '.repeat(30_000))).toThrow(/128 KB/);
    expect(tierOf({ command: 'cat', stdin: 'true; '.repeat(30_000) })).toBe('open');
  });
});

describe('a rule that opens', () => {
  const tierOf = judging('ask', { tier: 'open', command: ['npm test', 'ls', 'git log'], except: 'git --output' });

  test.each(['npm test', 'npm "test" -- a.js 2>&1 | ls >/dev/null', 'ls $(git log) && ls'])('opens %j', (command) =>
    expect(tierOf(command)).toBe('open'),
  );

  test.each([
    'npm test && touch x',
    'npm testing',
    'npm --prefix x test',
    './ls',
    'ls > file',
    'ls >& file',
    'PATH=. ls',
    'PATH=.; ls',
    'ls() { ls; }; ls',
    'git log --output=x',
    'ls "',
    { command: 'ls', env: { PATH: '.' } },
  ])('leaves %j alone', (command) => expect(tierOf(command)).toBe('ask'));

  test('never opens a script that also runs something else', () => {
    const joint = fc.constantFrom(' && ', ' || ', '; ', '\n', ' | ', ' & ');
    fc.assert(
      fc.property(joint, nested(gitPush), (join, other) => tierOf(`ls${join}${other}`) === 'ask'),
      SEEDED,
    );
  });

  test('lifts no denial, and a rule that asks lifts none either', () => {
    expect(judging('deny', { tier: 'open', command: 'ls' }, { tier: 'ask', command: 'ls' })('ls')).toBe('deny');
  });
});

describe('path rules', () => {
  const tierOf = judging(
    'open',
    { tier: 'deny', path: ['.env*', 'config/keys/'], except: '.env.example' },
    { tier: 'ask', path: '/package-lock.json', changes_only: true },
  );

  test.each([
    ['.env', 'deny'],
    ['a/b/.env.local', 'deny'],
    ['/workspace/x/../config//keys/a/b', 'deny'],
    ['../workspace/config/keys', 'deny'],
    ['line\nbreak/.env', 'deny'],
    ['.env.example', 'open'],
    ['other/config/keys/a', 'open'],
    ['config', 'open'],
    ['package-lock.json', 'open'],
  ])('reading %s is %s', (path, tier) => expect(tierOf({ path }, 'read_text_file')).toBe(tier));

  test('cover both ends of a move, a parent folder, a patch and the words of a command', async () => {
    expect(tierOf({ from: 'a', to: '.env' }, 'move_path')).toBe('deny');
    expect(tierOf({ path: 'config' }, 'delete_path')).toBe('deny');
    expect(tierOf({ path: 'src' }, 'delete_path')).toBe('open');
    const input = { patch: '*** Begin Patch\n*** Delete File: .env\n*** End Patch' };
    expect(tierOf(input, 'apply_patch', await applyPatch.subjects!(input))).toBe('deny');
    expect(tierOf('cat ./.env')).toBe('deny');
    expect(tierOf({ command: 'cat keys/a', cwd: 'config' })).toBe('deny');
    expect(tierOf('cat package-lock.json')).toBe('open');
    expect(tierOf('echo > package-lock.json')).toBe('ask');
    expect(tierOf({ path: 'package-lock.json' }, 'write_text_file')).toBe('ask');
  });

  test('take a name with brackets or parentheses as it is written, too', () => {
    const routes = judging('open', { tier: 'deny', path: ['app/[id]/page.tsx', 'app/(admin)/'] });
    for (const path of ['app/[id]/page.tsx', 'app/(admin)/a']) expect(routes({ path }, 'read_text_file')).toBe('deny');
  });

  test('that open need every path, and open no command', () => {
    const opened = judging('ask', { tier: 'open', path: 'docs/**' });
    expect(opened({ from: 'docs/a', to: 'docs/b' }, 'move_path')).toBe('open');
    expect(opened({ from: 'docs/a', to: 'docs/../b' }, 'move_path')).toBe('ask');
    expect(opened({ from: 'docs/a', to: 'src/docs/b' }, 'move_path')).toBe('ask');
    expect(opened({ command: 'make', cwd: 'docs' })).toBe('ask');
  });
});
