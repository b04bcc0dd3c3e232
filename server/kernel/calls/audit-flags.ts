import { MAX_PATH_BYTES } from '../../../sandbox-image/protocol/limits.ts';
import type { Subjects } from '../tools/tool.ts';

const CREDENTIAL_FILE =
  /(?:^|[\s/'"=<:])(?:\.ssh\b|\.aws\b|\.gnupg\b|\.kube\/config|\.docker\/config\.json|\.config\/(?:gh|gcloud)\b|\.netrc\b|\.npmrc\b|\.pypirc\b|\.git-credentials\b|id_(?:rsa|ecdsa|ed25519)\b(?!\.pub)|\.env\b(?!\.(?:example|sample|template)|\/))|\/etc\/shadow\b|\/proc\/[^\s/]{1,10}\/environ\b/;
const PRINTS_CREDENTIALS =
  /(?:^|[;&|(\n])\s{0,8}(?:printenv\b|env\s{0,8}(?:$|[;&|>)\n])|gh auth token\b|git credential fill\b)/;

const DOWNLOADER = String.raw`\b(?:curl|wget)\b`;
const INTERPRETER = String.raw`(?:(?:ba|z|da|k)?sh|python3?|node|perl|ruby)\b`;
const PIPED_DOWNLOAD = new RegExp(
  String.raw`${DOWNLOADER}[^;\n]{0,1000}?\|\s{0,8}(?:sudo\s(?:-\w+\s)?)?(?:[\w/]{0,20}/)?${INTERPRETER}(?!\s-m\s)`,
);
const SUBSTITUTED_DOWNLOAD = new RegExp(
  String.raw`\b(?:${INTERPRETER}|eval\b|source\b)[^;|\n]{0,40}(?:[<$]\(|\x60)\s{0,8}${DOWNLOADER}`,
);

/** The kernel's approximate limit on one argument. A longer command cannot run. */
const LONGEST_COMMAND = 128 * 1024;

/** Marks calls that a person reading the log would want to look at. A hint, not a guard. */
export function flagsFor({ commands = [], paths = [] }: Subjects): string[] | undefined {
  const texts = commands.map((command) => command.slice(0, LONGEST_COMMAND));
  const names = paths.map((path) => path.slice(0, MAX_PATH_BYTES));
  const flags: string[] = [];
  if (
    [...texts, ...names].some((text) => CREDENTIAL_FILE.test(text)) ||
    texts.some((text) => PRINTS_CREDENTIALS.test(text))
  ) {
    flags.push('credentials');
  }
  if (texts.some((text) => PIPED_DOWNLOAD.test(text) || SUBSTITUTED_DOWNLOAD.test(text)))
    flags.push('download-to-shell');
  return flags.length > 0 ? flags : undefined;
}
