import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseDevcontainer } from '../../sandbox-image/daemon/devcontainer/parse.ts';
import { MAX_DEVCONTAINER_BYTES } from '../../sandbox-image/protocol/devcontainer.ts';
import { law, type Parser, soupOf } from './parser.ts';

const CONTAINER = { folder: '/workspace', env: { PATH: '/usr/bin' } };
const BETWEEN = [' ', '\r\n', '\t', '// a "comment"\n', '/* {, */'];
const variable = (reference: string): string => `\${${reference}}`;

export const devcontainers: Parser = {
  tokens: [
    ...['{', '}', '[', ']', ',', ':', '"', '\\', '/*', '//', 'null', '1', ...BETWEEN],
    ...['{"containerEnv":{"A":"', '"remoteEnv":', '{"postCreateCommand":"', '"}', '"__proto__":', '"image":'],
    ...['${', variable('containerEnv:PATH'), variable('localEnv:HOME:x')],
  ],
  longest: MAX_DEVCONTAINER_BYTES,
  parse: (input) => parseDevcontainer(input, CONTAINER),
  laws: {
    'comments and a trailing comma change nothing': law(
      fc.tuple(fc.stringMatching(/^[^$]{0,20}$/), fc.array(fc.constantFrom(...BETWEEN))),
      ([value, between]) => {
        const words = ['{', '"containerEnv"', ':', '{', '"A"', ':', JSON.stringify(value), ',', '}', ',', '}'];
        assert.deepEqual(parseDevcontainer(words.join(between.join('')), CONTAINER).env, { A: value });
      },
    ),
    "no variable of the server's gets in": law(soupOf(['${', 'localEnv', 'env', ':', 'PATH', '}'], 8), (text) => {
      const { env } = parseDevcontainer(
        JSON.stringify({ containerEnv: { A: `${text}${variable('localEnv:PATH')}` } }),
        CONTAINER,
      );
      assert.ok(!env.A?.includes('/bin'));
    }),
  },
};
