import { basename } from 'node:path';
import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { z } from 'zod';
import { type Devcontainer, type LifecycleCommand, MAX_DEVCONTAINER_BYTES } from '../../protocol/devcontainer.ts';
import { BerthError } from '../../protocol/errors.ts';
import { shellQuote } from '../../protocol/shell.ts';
import type { Variables } from '../environment.ts';

interface Container {
  folder: string;
  env: Variables;
}

const MAX_DEPTH = 50;
const ON_CREATE = ['onCreateCommand', 'updateContentCommand', 'postCreateCommand'] as const;
/** These say nothing of the container, so nobody misses them. */
const WITHOUT_EFFECT = ['$schema', 'name', 'customizations', 'waitFor', 'extensions', 'settings'];

const oneCommand = z.union([z.string(), z.array(z.string())]);
const commands = z
  .union([oneCommand, z.record(z.string(), oneCommand)], { error: 'expected a command, or a list or object of them' })
  .nullish();
const value = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text' }).transform(String);
const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), value.nullable()).nullish();

const honoured = z.object({
  image: z.string().trim().max(500).optional(),
  containerEnv: variables,
  remoteEnv: variables,
  onCreateCommand: commands,
  updateContentCommand: commands,
  postCreateCommand: commands,
  postStartCommand: commands,
});

/** An error's message goes on a sentence that names the file. */
export function parseDevcontainer(text: string, container: Container): Devcontainer {
  const json = parseJson(text);
  const { data: file, error } = honoured.safeParse(json);
  if (error) {
    const [{ path, message }] = error.issues as [z.core.$ZodIssue];
    throw invalid(path.length > 0 ? `${path.join('.').slice(0, 100)} is wrong (${message})` : 'it holds no object');
  }
  const expand = expander(container.folder);
  const resolve = (own: z.output<typeof variables>, known: Variables): Variables =>
    Object.fromEntries(
      Object.entries(own ?? {}).flatMap(([name, text]) => (text === null ? [] : [[name, expand(text, known)]])),
    );
  const containerEnv = resolve(file.containerEnv, container.env);
  const known = { ...container.env, ...containerEnv };
  const listed = (name: string, given: z.output<typeof commands>): LifecycleCommand[] =>
    namedCommands(name, given, (word) => expand(word, known));
  return {
    image: file.image ? expand(file.image, {}) : undefined,
    env: { ...containerEnv, ...resolve(file.remoteEnv, known) },
    onCreate: ON_CREATE.flatMap((name) => listed(name, file[name])),
    onStart: listed('postStartCommand', file.postStartCommand),
    ignored: Object.keys(json as object)
      .filter((name) => !Object.hasOwn(honoured.shape, name) && !WITHOUT_EFFECT.includes(name))
      .slice(0, 40)
      .map((name) => name.slice(0, 60)),
  };
}

function invalid(reason: string): BerthError {
  return new BerthError('E_INVALID_ARGUMENT', reason);
}

function parseJson(text: string): unknown {
  // The parser recurses.
  let depth = 0;
  const enter = (): void => {
    if (++depth > MAX_DEPTH) throw invalid(`it nests more than ${MAX_DEPTH} deep`);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });

  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return json;
  const line = text.slice(0, first.offset).split('\n').length;
  throw invalid(`line ${line} is not valid JSON (${printParseErrorCode(first.error)})`);
}

function namedCommands(
  name: string,
  given: z.output<typeof commands>,
  expand: (text: string) => string,
): LifecycleCommand[] {
  if (!given) return [];
  if (typeof given === 'object' && !Array.isArray(given))
    return Object.entries(given).flatMap(([key, each]) => namedCommands(`${name} ${key}`, each, expand));
  // A list is one program with its arguments, which no shell interprets.
  const command = Array.isArray(given) ? given.map((word) => shellQuote(expand(word))).join(' ') : expand(given);
  return command.trim() ? [{ name: name.slice(0, 100), command }] : [];
}

/** Fills in the specification's variables. Any other `${...}` is the shell's, and stays. */
function expander(folder: string): (text: string, env: Variables) => string {
  let room = MAX_DEVCONTAINER_BYTES;
  function lookUp(reference: string, env: Variables): string | undefined {
    const [kind = '', name, ...rest] = reference.split(':');
    if (/^(local|container)WorkspaceFolder$/.test(kind)) return folder;
    if (/^(local|container)WorkspaceFolderBasename$/.test(kind)) return basename(folder);
    if (name === undefined) return undefined;
    const fallback = rest.join(':');
    if (kind === 'containerEnv') return Object.hasOwn(env, name) ? env[name] : fallback;
    // The local machine would be the server, whose variables no workspace may learn.
    return kind === 'localEnv' || kind === 'env' ? fallback : undefined;
  }
  return (text, env) =>
    text.replace(/\$\{([^${}]*)\}/g, (whole, reference: string) => {
      const found = lookUp(reference, env) ?? whole;
      room -= found.length;
      if (room < 0) throw invalid(`its variables stand for more than ${MAX_DEVCONTAINER_BYTES / 1024} KB`);
      return found;
    });
}
