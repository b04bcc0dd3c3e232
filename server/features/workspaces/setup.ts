import type { ProcessReading } from '../../../sandbox-image/protocol/processes.ts';
import type { Actor } from '../../kernel/identity/caller.ts';
import type { TemplateSettings } from '../../kernel/settings/workspaces.ts';
import type { WorkspaceRecord } from '../../kernel/workspaces/records.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { CreationInput } from './creation-input.ts';

/**
 * The order of set-up, which begins once a workspace has its files.
 * - `configure` runs everywhere. It reads the files, and may change the workspace's settings.
 * - `system` and `install` leave their results on disk, so a whole fork and a copy of a build skip them.
 * - `start` begins what has to run, so a template's build skips it.
 */
export const SETUP_STAGES = ['configure', 'system', 'install', 'start'] as const;
export type SetupStage = (typeof SETUP_STAGES)[number];

interface SetupStep {
  stage: SetupStage;
  /** If it throws, no workspace is created. If a command fails, the workspace is kept and later steps are skipped. */
  run(setup: Setup): Promise<unknown>;
}

export interface SetupCommand {
  name: string;
  command: string;
  env?: Record<string, string>;
  cwd?: string;
}

export interface SetupResult {
  /** The process, whose whole output stays readable. */
  id: string;
  exitCode: number | null;
  timedOut: boolean;
  output: string;
}

export interface SetupContext {
  template: TemplateSettings;
  /** Both are absent in a template's build, which nobody in particular asked for. */
  input?: CreationInput;
  actor?: Actor;
  /** Variables for every command. */
  env?: Record<string, string>;
  signal: AbortSignal;
  progress?(message: string): void;
  /** Gets the head and the tail of all that a command has printed so far, again and again. */
  onOutput?(command: SetupCommand, output: string): void;
}

const WAIT = { ms: 2000 };
const OUTPUT_BYTES = { inResult: 4000, watched: 32_000 };

/** One workspace's set-up, as its steps see it. */
export class Setup {
  /** Of the command that failed, or else of the last one. */
  result: SetupResult | undefined;
  /** In a few words, for lists. */
  failure: string | undefined;
  /** Sentences for whoever creates the workspace. */
  readonly notes: string[] = [];
  private release: () => void;

  /** Holds the workspace awake until `end`. */
  constructor(
    public workspace: Workspace,
    readonly context: SetupContext,
    private readonly workspaces: Workspaces,
  ) {
    this.release = workspace.hold();
  }

  /** Runs a command of the set-up, and says whether it succeeded. After a failure it runs nothing. */
  async run(command: SetupCommand): Promise<boolean> {
    if (this.failure) return false;
    const { id, exitCode, timedOut, output } = await this.execute(command);
    this.result = { id, exitCode, timedOut, output };
    if (exitCode === 0) return true;
    this.failure = `${command.name} ${howItFailed(this.result)}`;
    return false;
  }

  /** Runs a command to its end or its time limit, and leaves its outcome to the caller. */
  async execute(command: SetupCommand): Promise<ProcessReading> {
    const { workspace } = this;
    const { template, actor, signal, progress, onOutput } = this.context;
    const timeoutMs = Math.ceil(template.setup_timeout_minutes * 60_000);
    // The server enforces the time limit too, because it cannot trust a workspace that says the process still runs.
    const giveUpAt = Date.now() + timeoutMs + 60_000;
    progress?.(`Running ${command.name}`);
    const own = { ...this.context.env, ...command.env };
    const env = actor ? await workspace.environmentFor(actor, own) : own;
    const view = { wait: WAIT, maxBytes: onOutput ? OUTPUT_BYTES.watched : OUTPUT_BYTES.inResult };
    const launch = { ...command, env, ...view, stdin: '', timeoutMs };
    let reading = await workspace.call('processes.start', launch, { signal });
    onOutput?.(command, reading.output);
    while (reading.status === 'running') {
      if (Date.now() > giveUpAt) return { ...reading, timedOut: true };
      reading = await workspace.call('processes.read', { id: reading.id, ...view }, { signal });
      onOutput?.(command, reading.output);
    }
    return reading;
  }

  /** Changes settings for the rest of the workspace's life, and for its copies. `workspace` is then a new object. */
  async override(overrides: WorkspaceRecord['overrides']): Promise<void> {
    const { records } = this.workspaces;
    const { id, definition } = this.workspace;
    if (JSON.stringify(records.find(id)?.overrides) === JSON.stringify(overrides)) return;
    await this.workspace.retire();
    const record = records.update(id, { overrides });
    this.release();
    this.workspace = definition.spare
      ? this.workspaces.addSpare(record, definition.spare)
      : this.workspaces.admit(record);
    this.release = this.workspace.hold();
    await this.workspace.runningProcesses();
  }

  end(): void {
    this.release();
  }
}

/** The steps of set-up. Those of one stage run in the order in which they were added. */
export class SetupSteps {
  private readonly steps: SetupStep[] = [
    {
      stage: 'install',
      async run(setup): Promise<void> {
        const command = setup.context.template.setup;
        if (command) await setup.run({ name: 'setup', command });
      },
    },
  ];

  add(step: SetupStep): void {
    this.steps.push(step);
  }

  async run(setup: Setup, stages: readonly SetupStage[]): Promise<void> {
    for (const stage of stages) {
      for (const step of this.steps) if (step.stage === stage && !setup.failure) await step.run(setup);
    }
  }
}

function howItFailed({ exitCode, timedOut }: SetupResult): string {
  return timedOut ? 'ran out of time' : `failed (exit code ${exitCode ?? 'none'})`;
}

export function describeSetup(result: SetupResult): string {
  if (result.exitCode === 0) return 'Its set-up command succeeded.';
  return `Its set-up command ${howItFailed(result)}. The workspace is kept as that left it, and process ${result.id} has the whole output.\n${result.output.trim()}`;
}
