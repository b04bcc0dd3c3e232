import type { Devcontainer, LifecycleCommand } from '../../../sandbox-image/protocol/devcontainer.ts';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { permitsImage } from '../../kernel/settings/images.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { CommandPolicy } from '../policy/public.ts';
import type { Setup } from '../workspaces/public.ts';
import type { DevcontainerRecords } from './records.ts';
import { runAtStart } from './start.ts';

export interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
  commandPolicy: CommandPolicy;
}

/** What a `devcontainer.json` adds to each stage of set-up. A fault of the file keeps the workspace, to mend it in. */
export class DevcontainerSteps {
  private readonly files = new WeakMap<Setup, Devcontainer>();

  constructor(
    private readonly deps: Dependencies,
    private readonly records: DevcontainerRecords,
  ) {}

  async configure(setup: Setup): Promise<void> {
    const { input, template } = setup.context;
    const { id } = setup.workspace;
    const isFork = input?.from_workspace !== undefined || input?.from_checkpoint !== undefined;
    const isWanted = input?.devcontainer ?? (isFork ? this.records.onStart(id) !== undefined : template.devcontainer);
    if (!isWanted) {
      this.records.forget(id);
      await setup.override({});
      if (!isFork && input?.devcontainer === undefined && (input?.git_url ?? template.git_url)) await mention(setup);
      return;
    }
    this.records.save(id, []);
    const { paths } = await setup.workspace.call('devcontainer.find', {});
    const [path] = paths;
    if (!path) setup.notes.push('It has no devcontainer.json, so none was applied.');
    else if (paths.length > 1) {
      const choice = `The project offers ${paths.join(', ')}. Copy one to .devcontainer/devcontainer.json.`;
      fail(setup, 'devcontainer.json is ambiguous', choice);
    } else await this.apply(setup, path);
  }

  async install(setup: Setup): Promise<void> {
    for (const command of this.files.get(setup)?.onCreate ?? [])
      if (!(await this.admits(setup, command)) || !(await setup.run(command))) return;
  }

  async start(setup: Setup): Promise<void> {
    const commands = this.files.get(setup)?.onStart ?? [];
    if (commands.length === 0) return;
    for (const command of commands) if (!(await this.admits(setup, command))) return;
    this.records.save(setup.workspace.id, commands);
    const ids = await runAtStart(setup.workspace, commands);
    if (ids.length > 0) setup.notes.push(`postStartCommand was started as process ${ids.join(', ')}.`);
  }

  private async apply(setup: Setup, path: string): Promise<void> {
    let file = await read(setup, path);
    if (!file) return;
    const refusal = file.image && this.refusalOf(file.image);
    const image = refusal ? undefined : file.image;
    if (image && image !== setup.workspace.definition.settings.image) {
      await setup.override({ image });
      // Its variables may quote those of the image.
      file = await read(setup, path);
      if (!file) return;
    }
    await setup.override({ ...(image && { image }), ...(Object.keys(file.env).length > 0 && { env: file.env }) });
    this.files.set(setup, file);
    const ignored = file.ignored.length > 0 && `These have no effect here: ${file.ignored.join(', ')}.`;
    setup.notes.push([`It follows ${path}.`, refusal, ignored].filter(Boolean).join(' '));
  }

  private refusalOf(image: string): string | undefined {
    const { settings, workspaces } = this.deps;
    const start = `Its image, ${image}, is not used:`;
    if (workspaces.runtime.description.isolation !== 'container') return `${start} this server runs no containers.`;
    return permitsImage(image, settings) ? undefined : `${start} the operator has not listed it under \`images\`.`;
  }

  private async admits(setup: Setup, { name, command }: LifecycleCommand): Promise<boolean> {
    const { actor, signal, progress = (): void => {} } = setup.context;
    const own = this.files.get(setup)?.env ?? {};
    const env = Object.keys(own).length > 0 ? own : undefined;
    try {
      const request = { workspace: setup.workspace, actor, action: name, command, env, signal, onWait: progress };
      await this.deps.commandPolicy.admit(request);
      return true;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof BerthError)) throw error;
      fail(setup, `${name} was not allowed to run`, error.message);
      return false;
    }
  }
}

async function mention(setup: Setup): Promise<void> {
  const [path] = (await setup.workspace.call('devcontainer.find', {})).paths;
  if (path) setup.notes.push(`It has ${path}, which is followed only in a workspace created with devcontainer: true.`);
}

async function read(setup: Setup, path: string): Promise<Devcontainer | undefined> {
  try {
    return await setup.workspace.call('devcontainer.read', { path, env: setup.context.template.env });
  } catch (error) {
    if (!(error instanceof BerthError) || error.code === 'E_WORKSPACE_UNAVAILABLE') throw error;
    const advice = 'Mend it here, then fork this workspace from a new checkpoint.';
    fail(setup, 'devcontainer.json could not be read', `${path}: ${error.message.replace(/\.$/, '')}. ${advice}`);
    return undefined;
  }
}

function fail(setup: Setup, failure: string, detail: string): void {
  setup.failure = failure;
  setup.notes.push(`Set-up stopped, because ${failure}. ${detail}`);
}
