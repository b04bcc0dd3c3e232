import type { Creation } from './creation.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { Overview } from './overview.ts';

/** What the tools and the API share. */
export interface WorkspaceServices {
  creation: Creation;
  lifecycle: Lifecycle;
  overview: Overview;
}
