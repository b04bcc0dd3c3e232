import type { Subjects, Tool, ToolInput } from '../../../kernel/tools/tool.ts';
import { isStricter, type Rule, type Tier } from '../document.ts';
import type { ToolPolicy } from '../policy.ts';
import { readCode } from './code.ts';
import { CommandPattern } from './command-pattern.ts';
import { PathPattern, spelledPath } from './path-pattern.ts';
import { readScript, type Script } from './script.ts';

export interface Verdict {
  tier: Tier;
  /** The rule that decided, if one did. */
  rule?: Rule;
  /** The policy's reason, where no rule decided. */
  reason?: string;
}

export interface Attempt {
  tool: Tool;
  input: ToolInput;
  subjects: Subjects;
}

interface Patterns {
  commands: CommandPattern[];
  exceptCommands: CommandPattern[];
  paths: PathPattern[];
  exceptPaths: PathPattern[];
}

interface Touches {
  scripts: Script[];
  /** Every path that the call names. */
  named: string[];
  changed: string[];
  /** Paths whose whole tree the call may remove or replace. */
  replaced: string[];
}

/** Applies command and path rules to a call. */
export class Judge {
  private readonly compiled = new WeakMap<Rule, Patterns>();

  verdict({ tier, rules, reason }: ToolPolicy, attempt: Attempt): Verdict {
    if (tier === 'deny') return { tier, reason };
    const touches = touchesOf(
      attempt,
      rules.some((rule) => rule.path),
    );
    const opening = rules.filter((rule) => rule.tier === 'open');
    let verdict: Verdict = { tier: tier !== 'open' && this.opens(opening, attempt, touches) ? 'open' : tier, reason };
    for (const rule of rules) {
      const couldDecide = rule.tier !== 'open' && !isStricter(verdict.tier, rule.tier);
      if (couldDecide && this.catches(rule, touches)) verdict = { tier: rule.tier, rule };
    }
    return verdict;
  }

  /** Whether the `open` rules cover everything that the call does. */
  private opens(rules: Rule[], { tool, input }: Attempt, { scripts, named }: Touches): boolean {
    if (scripts.length > 0) {
      const patterns = rules.map((rule) => this.patternsOf(rule));
      // No rule covers a command with variables or typed input: variables can make any program run another, and typed
      // text joins what was typed before.
      if (input.env || input.stdin || typeof input.command !== 'string') return false;
      return scripts.every(
        ({ isPlain, invocations }) =>
          isPlain &&
          invocations.every((invocation) =>
            patterns.some(
              ({ commands, exceptCommands }) =>
                commands.some((each) => each.starts(invocation)) &&
                !exceptCommands.some((each) => each.occursIn(invocation)),
            ),
          ),
      );
    }
    // A rule that permits editing a folder does not permit sending it outside.
    const usable = rules.filter((rule) => !tool.annotations.openWorldHint || rule.tool);
    return named.length > 0 && named.every((path) => usable.some((rule) => this.coversPath(rule, path)));
  }

  private catches(rule: Rule, { scripts, named, changed, replaced }: Touches): boolean {
    const { commands, exceptCommands, paths } = this.patternsOf(rule);
    if (rule.path) {
      return (
        (rule.changes_only ? changed : named).some((path) => this.coversPath(rule, path)) ||
        replaced.some((folder) => paths.some((each) => each.liesUnder(folder)))
      );
    }
    return scripts.some(({ invocations }) =>
      invocations.some(
        (invocation) =>
          commands.some((each) => each.occursIn(invocation)) && !exceptCommands.some((each) => each.starts(invocation)),
      ),
    );
  }

  private coversPath(rule: Rule, path: string): boolean {
    const { paths, exceptPaths } = this.patternsOf(rule);
    return paths.some((each) => each.matches(path)) && !exceptPaths.some((each) => each.matches(path));
  }

  private patternsOf(rule: Rule): Patterns {
    let patterns = this.compiled.get(rule);
    if (!patterns) {
      const { command = [], path = [], except = [] } = rule;
      patterns = {
        commands: command.map((text) => new CommandPattern(text)),
        exceptCommands: rule.command ? except.map((text) => new CommandPattern(text)) : [],
        paths: path.map((text) => new PathPattern(text)),
        exceptPaths: rule.path ? except.map((text) => new PathPattern(text)) : [],
      };
      this.compiled.set(rule, patterns);
    }
    return patterns;
  }
}

function touchesOf({ tool, input, subjects: { commands = [], paths = [] } }: Attempt, withPaths: boolean): Touches {
  const given = paths.map((path) => spelledPath(path));
  if (commands.length === 0) {
    const { readOnlyHint, destructiveHint } = tool.annotations;
    return { scripts: [], named: given, changed: readOnlyHint ? [] : given, replaced: destructiveHint ? given : [] };
  }
  // A carriage return is read both ways, because it is Enter to a terminal and part of a word to `bash -c`.
  const readings = new Set(commands.flatMap((command) => [command, command.replace(/\r\n?/g, '\n')]));
  const { runsCode } = tool;
  const scripts = [...readings].map((command) =>
    runsCode ? readCode(command, runsCode.programs) : readScript(command, input.stdin as string | undefined),
  );
  if (!withPaths) return { scripts, named: [], changed: [], replaced: [] };
  const spell = (words: string[]): string[] =>
    [...new Set(words)].map((word) => spelledPath(word.replace(/^--?[\w-]+=/, ''), input.cwd as string | undefined));
  const changed = spell(scripts.flatMap(({ writes }) => writes));
  const mentioned = scripts.flatMap(({ invocations, reads }) =>
    [reads, ...(runsCode ? [] : invocations.map(({ words }) => words))].flat(),
  );
  return { scripts, named: [...given, ...changed, ...spell(mentioned)], changed, replaced: [] };
}
