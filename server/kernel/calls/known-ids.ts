import type { Guard } from '../access/guard.ts';
import type { EventLog } from '../event-log.ts';
import type { Events } from '../events.ts';
import type { Caller } from '../identity/caller.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { Workspaces } from '../workspaces/workspaces.ts';

declare module '../event-log.ts' {
  interface StoredEventMap {
    id: null;
    /** Kept apart, so that quick commands do not push out the id of something that lasts. */
    'id.ended': null;
  }
}

/** The shape of a process's, a session's, a checkpoint's and a preview's id. */
const ID = /^[a-z]{1,2}_[a-z0-9]{8,16}$/;
const ID_FIELD = /^id$|Id$/;
const MOST_ITEMS = 150;

interface Dependencies {
  eventLog: EventLog;
  events: Events;
  workspaces: Workspaces;
  guard: Guard;
}

/** Remembers which workspace gave out each id, so that a later call need not name the workspace. */
export class KnownIds {
  constructor(private readonly deps: Dependencies) {
    deps.events.on('workspace.happened', (workspace, happening) => this.learn(workspace, happening));
  }

  /** Takes the ids among a result's fields, and among those of the items in its lists. */
  learn(workspace: Workspace, data: object): void {
    const items = Object.values(data).flatMap((value) => (Array.isArray(value) ? value.slice(0, MOST_ITEMS) : []));
    const type = 'status' in data && data.status === 'exited' ? 'id.ended' : 'id';
    for (const item of [data, ...items]) {
      if (typeof item !== 'object' || item === null) continue;
      for (const [name, value] of Object.entries(item)) {
        if (typeof value === 'string' && ID_FIELD.test(name) && ID.test(value))
          this.deps.eventLog.put(workspace.id, type, value, null);
      }
    }
  }

  /**
   * The workspace that has this id, among those that the caller reaches. An id that several claim leads to none, since
   * ids come from the workspaces themselves.
   */
  workspaceOf(caller: Caller, typed: string | undefined): Workspace | undefined {
    const { eventLog, workspaces, guard } = this.deps;
    const id = typed?.trim().toLowerCase() ?? '';
    if (!ID.test(id)) return undefined;
    const found = eventLog
      .workspacesWith(id)
      .flatMap((each) => workspaces.byId(each) ?? [])
      .filter((workspace) => guard.reaches(caller, workspace));
    return found.length === 1 ? found[0] : undefined;
  }
}
