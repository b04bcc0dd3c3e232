/** Later features take `setupSteps` to add to set-up, and `preparation` to make workspaces ahead of time. */
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import type { CreationInput } from './creation-input.ts';
import type { Setup } from './setup.ts';

export { cloneRepository, GIT_WITH_LOGIN, gitVariables } from './clone.ts';
export type { CreationInput } from './creation-input.ts';
export { Setup, type SetupCommand, type SetupSteps } from './setup.ts';

/** A template's files, made ahead of time. */
export interface PreparedCopy {
  /** A copy that already runs. It stays in its pool until the new workspace's record replaces its own. */
  spare?: Workspace;
  /** Without a spare: fills the storage of a workspace that has not started. False if there is nothing to copy. */
  fill(setup: Setup): Promise<boolean>;
  /** Brings the started copy up to date. Says whether its dependencies have to be installed again. */
  catchUp(setup: Setup): Promise<{ mustInstall: boolean }>;
}

export interface Preparation {
  /** `offer` is asked at each creation from a template. */
  use(offer: (template: string, input: CreationInput) => PreparedCopy | undefined): void;
  /** Removes a workspace that nobody was given. What cannot be removed now is tried again later. */
  discard(workspace: Workspace): Promise<void>;
}
