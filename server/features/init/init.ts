import { accessSync, constants, existsSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { errnoOf } from '../../../sandbox-image/protocol/errors.ts';
import { type OutputOptions, print } from '../../lib/cli/output.ts';
import { type Ask, withQuestions } from '../../lib/cli/questions.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { contains, withHome } from '../../lib/paths.ts';
import { expand, parseEnvFile, withAssignments } from '../../lib/settings/env-file.ts';
import { refuse } from '../../lib/settings/problems.ts';
import { readSettingsFile } from '../../lib/settings/text-file.ts';
import { choice, flag, origin, wholeNumber } from '../../lib/settings/values.ts';
import { WAYS, type Way } from './ways.ts';

export interface InitOptions extends OutputOptions {
  reach?: string;
  url?: string;
  tunnelToken?: string;
  folder?: string;
  port?: string;
  root?: string;
  yes?: boolean;
}

interface Question<Value> {
  option: string;
  given: string | undefined;
  text: string;
  present: string | undefined;
  isSecret?: boolean;
  /** A script that answers the questions of an earlier release ends before this one. */
  isOptional?: boolean;
  schema: z.ZodType<Value>;
}

const WAY_NAMES = Object.keys(WAYS) as Way[];
const DEFAULT_PORT = 8787;
const NO_FOLDER = 'none';

const way = z.preprocess((text) => WAY_NAMES[Number(text) - 1] ?? text, choice(WAY_NAMES));
const publicUrl = z
  .preprocess((text) => (String(text).includes('://') ? text : `https://${text}`), origin)
  .refine((url) => url.startsWith('https://'), { error: 'expected an https:// address' });
/** Accepts a whole pasted command too, because Cloudflare shows the token at the end of one. */
const tunnelToken = z
  .string()
  .transform((text) => text.split(/\s+/).at(-1) ?? '')
  .pipe(z.string().regex(/^[\w+/=-]{20,}$/, { error: "expected the token from the tunnel's page at Cloudflare" }));
const folder = z
  .string()
  .transform((text) => text.replace(/^(["'])(.*)\1$/, '$2'))
  .refine((path) => !contains(resolve(withHome(path)), process.cwd()), {
    error: "expected a folder that does not hold Berth's own .env",
  });

/** Under Compose the server can only read its settings. This says so before the first question. */
function refuseReadOnlyFolder(): void {
  try {
    accessSync('.', constants.W_OK);
  } catch (error) {
    if (errnoOf(error) === 'EROFS')
      throw new OperatorError('.env cannot be written from here. Under Compose, run `docker compose run --rm init`.');
  }
}

export async function init(options: InitOptions): Promise<void> {
  refuseReadOnlyFolder();
  const file = existsSync('.env') ? realpathSync('.env') : resolve('.env');
  const text = readSettingsFile(file) ?? '# docs/reference/settings.md lists every setting.\n';
  const { assignments, unreadable } = parseEnvFile(text);
  if (unreadable.length > 0) refuse(unreadable.map(({ line, message }) => `${file}:${line}: ${message}`));
  const present = new Map<string, string | undefined>();
  for (const each of assignments)
    present.set(each.name, expand(each, (name) => process.env[name] ?? present.get(name)) || undefined);

  const values = await (options.yes
    ? interview(options, present, undefined)
    : withQuestions((ask) => interview(options, present, ask)));
  try {
    writeFileSync(`${file}.new`, withAssignments(text, values), { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  } catch (error) {
    throw new OperatorError(`${file} cannot be written (${errnoOf(error)}). Run this in a folder of your own.`);
  }

  const dir = values.BERTH_WORKSPACE_DIR;
  // A missing folder gets a note and not an error, because the host's folders cannot be seen from the server's
  // container.
  const isMissing = dir && !statSync(withHome(dir), { throwIfNoEntry: false })?.isDirectory();
  const next = [
    ...(isMissing ? [`Make sure that the folder ${dir} exists: it cannot be seen from here.`] : []),
    `Start Berth with \`docker compose up -d\`${values.COMPOSE_PROFILES || values.BERTH_ROOT ? '' : ' or `berth serve`'}.`,
    'Then `berth doctor` checks it, and `berth connect notion` prints what to paste.',
  ];
  const { TUNNEL_TOKEN: _secret, ...settings } = values;
  print(options, { file, settings, next }, [`Wrote ${file}.`, ...next].join('\n'));
}

async function interview(
  options: InitOptions,
  present: Map<string, string | undefined>,
  ask: Ask | undefined,
): Promise<Record<string, string | undefined>> {
  const menu = WAY_NAMES.map((name, index) => `  ${index + 1}  ${name.padEnd(13)} ${WAYS[name].summary}\n`).join('');
  const reach = await answer(ask, {
    option: '--reach',
    given: options.reach,
    text: `How will clients reach Berth? Notion, Claude and ChatGPT need one of 2 to 5.\n${menu}Choice`,
    present: present.get('COMPOSE_PROFILES') ?? (present.get('BERTH_PUBLIC_URL') ? 'proxy' : 'private'),
    schema: way,
  });
  const { isProfile, needsUrl } = WAYS[reach];
  if (options.url && !needsUrl) throw new OperatorError(`--url: \`${reach}\` takes none. Choose another --reach.`);
  if (options.tunnelToken && reach !== 'named-tunnel')
    throw new OperatorError('--tunnel-token: it goes with --reach named-tunnel.');
  const url = needsUrl
    ? await answer(ask, {
        option: '--url',
        given: options.url,
        text: 'The public address, such as https://berth.example.com',
        present: present.get('BERTH_PUBLIC_URL'),
        schema: publicUrl,
      })
    : undefined;
  const token =
    reach === 'named-tunnel'
      ? await answer(ask, {
          option: '--tunnel-token',
          given: options.tunnelToken,
          text: "The tunnel's token",
          present: present.get('TUNNEL_TOKEN'),
          isSecret: true,
          schema: tunnelToken,
        })
      : undefined;
  const dir = await answer(ask, {
    option: '--folder',
    given: options.folder,
    text: `An existing folder for agents to work in, or "${NO_FOLDER}" for a new one`,
    present: present.get('BERTH_WORKSPACE_DIR') ?? NO_FOLDER,
    schema: folder,
  });
  const port = await answer(ask, {
    option: '--port',
    given: options.port,
    text: 'The port on this machine',
    present: present.get('BERTH_PORT') ?? String(DEFAULT_PORT),
    schema: wholeNumber(1, 65535),
  });
  const root = await answer(ask, {
    option: '--root',
    given: options.root,
    text: 'May agents install system packages with sudo? It needs Docker, and is never given in a folder of yours',
    present: flag.safeParse(present.get('BERTH_ROOT')).data ? 'yes' : 'no',
    isOptional: true,
    schema: z.stringbool({ error: 'expected yes or no' }),
  });
  return {
    COMPOSE_PROFILES: isProfile ? reach : undefined,
    BERTH_PUBLIC_URL: url,
    TUNNEL_TOKEN: token,
    BERTH_WORKSPACE_DIR: dir.toLowerCase() === NO_FOLDER ? undefined : dir,
    BERTH_PORT: String(port),
    BERTH_ROOT: root ? 'true' : undefined,
  };
}

/** A wrong answer is asked for again. A wrong option, or the end of the input, ends the command. */
async function answer<Value>(ask: Ask | undefined, question: Question<Value>): Promise<Value> {
  const { option, given, text, present, isSecret, isOptional, schema } = question;
  const isAsked = ask && given === undefined;
  for (;;) {
    const typed = isAsked ? await ask(`${text}${present ? ` [${isSecret ? 'keep it' : present}]` : ''}: `) : given;
    if (isAsked && typed === undefined && !isOptional)
      throw new OperatorError(`The input ended, and nothing was written. Give ${option}, or --yes for the defaults.`);
    const value = typed?.trim() || present;
    const parsed = schema.safeParse(value ?? '');
    if (parsed.success) return parsed.data;
    const problem = parsed.error.issues[0]?.message;
    if (!isAsked) throw new OperatorError(`${option}: ${problem}`);
    console.error(`  ${problem}`);
  }
}
