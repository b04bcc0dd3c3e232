/**
 * Any of these may be run as a command or taken for an address, by any tool, now or later. So none names a host, and
 * none does anything in a shell but fail.
 */
const BAD_TEXTS = [
  ...['', ' ', '\n', '\r\n', '\t', '\0', 'a\0b', '\uFEFF', '\ud800', 'a\udc00', '\u202Eabc', '😀', 'é', '\x1b[31m'],
  ...['.', '..', '/', '//', '../..', '/outside', '/workspace', '/workspace/', '/workspace/../outside', '~', './', '\\'],
  ...['folder', 'folder/', 'file.txt/', 'file.txt/x', 'missing/deeper/x', 'loop', 'dangling', 'out', 'out/x', 'fifo'],
  ...['binary.bin', 'latin1.txt', 'empty', 'broken.png', 'broken.pdf', 'broken.docx', 'broken.ipynb', 'closed'],
  ...['-', '--', '--help', '-1', '0', '1e999', 'NaN', 'null', 'true', '[]', '{}', '[', '{"a":', '9-1', '1-99999999999'],
  ...[
    '(',
    ')',
    '[z-a]',
    '{a,',
    '**',
    '!',
    '(?',
    '(?<=a+)b',
    '(a+)+$',
    'a{99999}',
    '\\p{Nope}',
    '$&',
    '${',
    '$(',
    '`',
    '"',
  ],
  ...['%', '%zz', '%00', '://', 'http://', 'http://[', 'nope:', '#', '?', '@', ':', 'a: b\r\nc: d', "' OR ''='"],
  ...['__proto__', 'constructor', 'toString', 'hasOwnProperty', 'utf-7', 'base64', 'hex', 'utf-32', 'SIGNOPE'],
  ...['@@ -1 +1 @@', '*** Begin Patch', '--- a\n+++ b\n', '| a |\n|-', '```', '![](', '[a](nope:)', '- - - - - - - a'],
  ...['x'.repeat(256), 'é'.repeat(200), 'a/'.repeat(1500), 'a/'.repeat(5000), '{a,b}'.repeat(3).concat('{')],
  ...['x'.repeat(200_000), ' '.repeat(200_000), '\n'.repeat(50_000), '['.repeat(20_000), '('.repeat(900)],
  ...['*a'.repeat(400), '😀'.repeat(20_000), '\\'.repeat(999), '0'.repeat(32), '0'.repeat(64)],
];

const BAD_NUMBERS = [0, -1, 1, 0.5, -0.5, 1e-9, 65_535, 65_536, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 2 ** 53, 1e308, -1e308];

function nested(depth: number, wrap: (inner: unknown) => unknown): unknown {
  return Array.from({ length: depth }).reduce(wrap, null);
}

const BAD_OBJECTS = [
  {},
  { '': '' },
  { 'a=b': 'c' },
  { 'a b': 'c\r\n' },
  { a: '\0' },
  { é: '😀' },
  { a: 1, b: null },
  { toString: 'a', constructor: 'b' },
  { 'content-length': 'x', 'transfer-encoding': 'nope', expect: 'nope' },
  { PATH: '', LANG: 'nope' },
  Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`k${index}`, 'v'])),
  nested(2000, (a) => ({ a })),
];

export const BAD_BY_TYPE: Record<string, unknown[]> = {
  string: BAD_TEXTS,
  number: BAD_NUMBERS,
  integer: BAD_NUMBERS,
  boolean: [true, false, 'TRUE', 'maybe', 2],
  object: BAD_OBJECTS,
  array: [[], [null], [[]], [{}], Array(5000).fill('a'), nested(2000, (inner) => [inner])],
};
