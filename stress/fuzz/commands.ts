import assert from 'node:assert/strict';
import fc from 'fast-check';
import { plainText } from '../../sandbox-image/daemon/processes/plain-text.ts';
import { CommandPattern } from '../../server/features/policy/rules/command-pattern.ts';
import { readScript } from '../../server/features/policy/rules/script.ts';
import { redact } from '../../server/kernel/audit/summary.ts';
import { flagsFor } from '../../server/kernel/calls/audit-flags.ts';
import { law, type Parser } from './parser.ts';

const PUSH = new CommandPattern('git push');
const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Each runs the script that it is given. None of these is ever run here: they are only read. */
const WRAPPINGS: ((script: string) => string)[] = [
  (script) => `true && ${script}`,
  (script) => `${script}\necho done`,
  (script) => `( ${script}\n)`,
  (script) => `{ ${script}\n}`,
  (script) => `echo "$( ${script}\n)"`,
  (script) => `value=$( ${script}\n)`,
  (script) => `cat <( ${script}\n)`,
  (script) => `if true; then ${script}\nfi`,
  (script) => `for a in 1; do ${script}\ndone`,
  (script) => `case a in a) ${script}\n;; esac`,
  (script) => `run() { ${script}\n}; run`,
  (script) => `echo \${unset:-$( ${script}\n)}`,
  (script) => `[[ -n $( ${script}\n) ]]`,
  (script) => `bash -c ${quoted(script)}`,
  (script) => `env A=1 sh -c ${quoted(script)}`,
  (script) => `eval ${quoted(script)}`,
  (script) => `bash <<< ${quoted(script)}`,
  (script) => `echo ${quoted(script)} | sh`,
];
const wrappings = fc.array(fc.nat(WRAPPINGS.length - 1), { maxLength: 5 });
const wrapped = (script: string, places: number[]): string =>
  places.reduce((inner, place) => WRAPPINGS[place]?.(inner) ?? inner, script);
const pushes = (script: string): boolean => readScript(script).invocations.some((each) => PUSH.occursIn(each));
const spelling = fc.constantFrom('git push', '/usr/bin/git  "push"', "g'i't -C a pu\\sh", 'A=1 git \\\npush');

export const commands: Parser = {
  tokens: [
    ...[
      'git ',
      'push ',
      'sh ',
      'bash -c ',
      'eval ',
      'env ',
      'curl ',
      'a',
      'a=',
      '-a ',
      'token=',
      '://',
      ' ',
      '\n',
      '#',
    ],
    ...[
      '"',
      "'",
      '`',
      '\\',
      '$',
      "$'",
      '$(',
      '$((',
      '${',
      '$[',
      '(',
      ')',
      '{ ',
      '}',
      '[[ ',
      ' ]]',
      '[',
      '@(',
      '! ',
      ',',
    ],
    ...[
      ';',
      '&',
      '|',
      '&&',
      '<',
      '<(',
      '<<a\n',
      '<<<',
      'if ',
      'then ',
      'fi',
      'case a in ',
      'for a; do ',
      'a() ',
      'coproc ',
    ],
  ],
  longest: 128 * 1024,
  parse: (command) => [flagsFor({ commands: [command] }), redact(command, (text) => text), pushes(command)],
  laws: {
    'a command is found however it is wrapped': law(
      fc.tuple(spelling, wrappings).map(([script, places]) => wrapped(script, places)),
      (script) => assert.equal(pushes(script), true),
    ),
    'a command that is not there is not found': law(
      wrappings.map((places) => wrapped('git status', places)),
      (script) => assert.equal(pushes(script), false),
    ),
  },
};

const ESCAPES = ['\x1b', '\x1b[', '\x1b]', '31', ';', 'm', 'G', '\x07', '\x1b\\', '\r', '\n', '\b', '\0', 'a', '😀'];

export const terminalOutput: Parser = {
  tokens: ESCAPES,
  longest: 2 ** 20,
  parse: (output) => plainText(Buffer.from(output)),
  laws: {
    'no control character is left but tab and line feed': law(fc.array(fc.constantFrom(...ESCAPES)), (pieces) => {
      const text = plainText(Buffer.from(pieces.join('')));
      assert.deepEqual(
        [...text].filter((character) => character < ' ' && !'\t\n'.includes(character)),
        [],
      );
    }),
  },
};
