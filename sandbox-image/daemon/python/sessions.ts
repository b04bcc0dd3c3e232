import { BerthError } from '../../protocol/errors.ts';
import type { CodeRequest, CodeResult } from '../../protocol/python.ts';
import type { DaemonContext } from '../context.ts';
import type { ProcessTable } from '../processes/table.ts';
import { findVenv } from './interpreter.ts';
import { describeEnd, Session } from './session.ts';
import { Turns } from './turns.ts';

const MAX_SESSIONS = 8;
/** A call waits no longer for earlier code, so that it is answered before a client gives up. */
const LONGEST_QUEUE_MS = 30_000;

interface Slot {
  turns: Turns;
  session?: Session;
  /** A result has already said that this session died. */
  isEndTold?: boolean;
}

interface Signals {
  /** The agent cancelled the call. */
  cancelled: AbortSignal;
  /** The link dropped, which only keeps code from starting. */
  dropped: AbortSignal;
}

/** The workspace's sessions, by member and name. */
export class Sessions {
  private readonly slots = new Map<string, Slot>();

  constructor(
    private readonly context: DaemonContext,
    private readonly table: ProcessTable,
  ) {}

  async run(request: CodeRequest, { cancelled, dropped }: Signals): Promise<CodeResult> {
    const key = `${request.member.id} ${request.session}`;
    const slot = this.slots.get(key) ?? { turns: new Turns() };
    this.slots.set(key, slot);
    const folder = request.cwd ? this.context.paths.resolve(request.cwd) : undefined;
    if (request.reset) await slot.session?.end('it was reset');
    else if (request.interrupt) slot.session?.interrupt('by another call');
    const abandoned = AbortSignal.any([cancelled, dropped]);
    const endTurn = await slot.turns.take(Math.min(request.timeoutMs, LONGEST_QUEUE_MS), abandoned);
    if (!endTurn) throw abandoned.aborted ? notRun() : busy(request.session);
    try {
      const variables = { ...(await this.context.environment.variables()), ...request.env };
      // A call that was ahead in the queue may have started another session.
      if (request.reset) await slot.session?.end('it was reset');
      const notes = slot.session?.isAlive ? this.check(slot.session, folder) : this.recall(slot, request);
      if (!slot.session?.isAlive) {
        this.checkRoom();
        const launch = { name: nameOf(request), folder: folder ?? this.folderOf(slot, request), variables };
        slot.session = await Session.start(this.context, this.table, launch);
      }
      const code = abandoned.aborted ? '' : request.code;
      const result = await slot.session.run({ ...request, code, variables, signal: cancelled });
      slot.isEndTold = result.status === 'died';
      if (code !== request.code) throw notRun();
      return { ...result, notes: [...notes, ...result.notes, ...this.advise(slot.session, result)] };
    } finally {
      void (slot.session?.idle ?? Promise.resolve()).then(endTurn);
    }
  }

  /** A session that died starts again where it was. */
  private folderOf({ session }: Slot, { reset }: CodeRequest): string {
    return (!reset && session?.folder) || this.context.paths.root;
  }

  private check(session: Session, folder: string | undefined): string[] {
    const { paths } = this.context;
    if (folder && folder !== session.folder) {
      throw new BerthError(
        'E_CONFLICT',
        `This session was started in ${paths.display(session.folder)}, so nothing was run. For another cwd, name another session or give reset: true.`,
      );
    }
    const venv = findVenv(paths, session.folder);
    return venv && venv !== session.venv
      ? [`This session is older than ${paths.display(venv)}, and does not use it. reset: true starts one that does.`]
      : [];
  }

  /** What became of the earlier session of this name. The process table knows those from before a stop. */
  private recall({ session, isEndTold }: Slot, request: CodeRequest): string[] {
    if (request.reset || isEndTold) return [];
    const earlier = this.table.all().findLast(({ record }) => record.name === nameOf(request));
    const how = session?.howItEnded ?? (earlier && describeEnd(earlier.record));
    return how ? [`The earlier session has ended: ${how}. Its variables are gone.`] : [];
  }

  private advise({ venv }: Session, { error }: CodeResult): string[] {
    if (!venv || !error?.includes('ModuleNotFoundError')) return [];
    return [`Only the packages of ${this.context.paths.display(venv)} can be imported. %pip install adds one.`];
  }

  private checkRoom(): void {
    if ([...this.slots.values()].filter(({ session }) => session?.isAlive).length < MAX_SESSIONS) return;
    throw new BerthError(
      'E_BUSY',
      `${MAX_SESSIONS} Python sessions are running, which is the limit. list_background_processes shows them, and stop_background_process ends one.`,
    );
  }
}

function nameOf({ session, member }: CodeRequest): string {
  return `Python session ${session} of ${member.name}`.slice(0, 100);
}

function notRun(): BerthError {
  return new BerthError('E_CONFLICT', 'The call was cancelled before its code ran.');
}

function busy(session: string): BerthError {
  return new BerthError(
    'E_BUSY',
    `Session "${session}" is still running earlier code, so nothing was run. Try again later, use another session, or give interrupt: true to stop that code and keep the variables.`,
  );
}
