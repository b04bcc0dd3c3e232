import { type Command, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash';
import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';

/** One program and its arguments, with quotes removed. */
export interface Invocation {
  words: string[];
  /** Any later word may be a program too, as after `sudo` or `xargs`. */
  wraps: boolean;
}

/** What a command line would run, as far as reading can tell. */
export interface Script {
  invocations: Invocation[];
  /** The targets of redirections. */
  reads: string[];
  writes: string[];
  /** It does nothing but run its invocations: it sets no variable, defines no function and writes no file. */
  isPlain: boolean;
}

const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh', 'ash', 'fish']);
const WRAPPERS = new Set([
  ...SHELLS,
  ...'builtin bunx busybox chroot chrt command doas env eval exec find flock ionice nice nohup npx parallel'.split(' '),
  ...'runuser script setsid ssh stdbuf strace su sudo taskset time timeout trap unshare watch xargs'.split(' '),
]);
const NOT_PLAIN = new Set<SyntaxNode['type']>([
  'Assignment',
  'Function',
  'For',
  'Select',
  'Coproc',
  'ArithmeticFor',
  'ArithmeticCommand',
  'ArithmeticExpansion',
  'ParameterExpansion',
  'TestCommand',
  'FileDescriptorVariable',
]);

/** The longest script that the kernel passes to `bash -c`. */
const LONGEST_SCRIPT = 128 * 1024;
/** Scripts inside scripts are parsed this deep, and this many characters in all. The rest is only split into words. */
const MAX_DEPTH = 8;
const DEEPEST_BRACKETS = 64;
const PARSED_CHARACTERS = 256 * 1024;

export function programOf(word: string): string {
  return word.slice(word.lastIndexOf('/') + 1);
}

/** `input` is what the command gets on standard input, which is a script too if a shell reads it. */
export function readScript(source: string, input?: string): Script {
  const reader = new ScriptReader();
  reader.read(source, 0);
  if (input && reader.script.invocations.some(startsShell)) reader.read(input, 1);
  return reader.script;
}

/** Deep nesting is not parsed, because the parser's time grows with length times depth, and it blocks other calls. */
function nestsTooDeep(source: string): boolean {
  let depth = 0;
  for (const character of source) {
    if (character === '(' || character === '{') depth++;
    else if (depth > 0 && (character === ')' || character === '}')) depth--;
    if (depth > DEEPEST_BRACKETS) return true;
  }
  return false;
}

function startsShell({ words, wraps }: Invocation): boolean {
  return wraps && words.some((word) => SHELLS.has(programOf(word)));
}

function invocationOf({ name, args }: Command): Invocation {
  const words = [...(name ? [name] : []), ...args].map((word) => (word.type === 'Word' ? word.value : word.text));
  return { words, wraps: WRAPPERS.has(programOf(words[0] ?? '')) };
}

class ScriptReader {
  readonly script: Script = { invocations: [], reads: [], writes: [], isPlain: true };
  private charactersLeft = PARSED_CHARACTERS;

  read(source: string, depth: number): void {
    if (source.length > LONGEST_SCRIPT) {
      throw new BerthError(
        'E_TOO_LARGE',
        'The policy checks commands, and reads 128 KB of one. Send it in parts, or put the bulk in a file with write_text_file.',
      );
    }
    this.charactersLeft -= source.length;
    if (depth > MAX_DEPTH || this.charactersLeft < 0 || nestsTooDeep(source)) {
      this.skim(source);
      return;
    }
    try {
      this.walk(source, depth);
    } catch (error) {
      // A stack overflow is expected here, because functions and coprocesses can nest deeply with no brackets.
      if (!(error instanceof RangeError)) throw error;
      this.skim(source);
    }
  }

  private walk(source: string, depth: number): void {
    let hasErrors = false;
    const nodes: SyntaxNode[] = [parse(source)];
    // The list grows as it is walked, so nesting costs no stack.
    for (const node of nodes) {
      // Each substitution counts against the budget, because the parser reads it again for each one around it.
      if (node.type === 'CommandExpansion') this.charactersLeft -= node.text.length;
      if (this.charactersLeft < 0) break;
      if (node.type === 'Script' && node.errors?.length) hasErrors = true;
      else if (node.type === 'Command') this.addCommand(node, depth);
      else if (node.type === 'Redirect') this.addRedirect(node);
      else if (node.type === 'Pipeline') this.addPipedScript(node.commands, depth);
      else if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution') hasErrors ||= !node.script;
      else if (NOT_PLAIN.has(node.type)) this.script.isPlain = false;
      forEachChild(node, (child) => void nodes.push(child));
    }
    if (hasErrors || this.charactersLeft < 0) this.skim(source);
  }

  /** For what cannot be parsed: any word may be a program, and any later one its argument. */
  private skim(source: string): void {
    const words = source.replace(/\\\n|['"\\]/g, '').split(/[\s;&|()<>`$]+/);
    this.script.invocations.push({ words, wraps: true });
    this.script.isPlain = false;
  }

  private addCommand(command: Command, depth: number): void {
    const invocation = invocationOf(command);
    const [program, ...args] = invocation.words;
    if (program === undefined) return;
    this.script.invocations.push(invocation);
    if (!invocation.wraps) return;
    const inner = program === 'eval' ? [args.join(' ')] : args.filter((word) => /[\s;&|(`'"\\]/.test(word));
    for (const source of inner) this.read(source, depth + 1);
    if (startsShell(invocation)) this.addHereScripts(command, depth);
  }

  private addHereScripts({ redirects }: Command, depth: number): void {
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') this.read(redirect.body.text, depth + 1);
      if (redirect.type === 'HereString' && redirect.target) this.read(redirect.target.value, depth + 1);
    }
  }

  /** Finds a script that is piped into a shell, as in `echo 'git push' | sh`. */
  private addPipedScript(stages: readonly SyntaxNode[], depth: number): void {
    const commands = stages.filter((stage) => stage.type === 'Command');
    const shell = commands.findLastIndex((command) => startsShell(invocationOf(command)));
    for (const command of commands.slice(0, Math.max(shell, 0))) {
      this.skim(invocationOf(command).words.join(' ').replaceAll('\\n', ' '));
      this.addHereScripts(command, depth);
    }
  }

  private addRedirect({ operator, target }: Redirect): void {
    const path = target?.value;
    const copiesDescriptor = operator.endsWith('&') && /^(\d+|-)$/.test(path ?? '');
    if (path === undefined || path === '/dev/null' || copiesDescriptor) return;
    if (operator === '<') this.script.reads.push(path);
    else this.script.writes.push(path);
    // Reading from /dev is not plain either, because Bash opens a connection for a path under /dev/tcp.
    if (operator !== '<' || path.startsWith('/dev/')) this.script.isPlain = false;
  }
}
