import { isDeepStrictEqual } from 'node:util';
import type { LanguageServer, LspTarget, lspOperations } from '../../protocol/lsp.ts';
import type { OutputOf } from '../../protocol/operation.ts';
import type { DaemonContext } from '../context.ts';
import { withRegularFile } from '../files/regular-file.ts';
import { PathLocks } from '../files/writing/locks.ts';
import { LanguageConnection } from './connection.ts';
import { Project } from './project.ts';
import { Session } from './session.ts';
import { Subject } from './subject.ts';

const MOST_SESSIONS = 4;

/** One language server for each language and project, started on first use and stopped when idle. */
export class Sessions {
  private readonly running = new Map<string, Session>();
  private readonly idleTimers = new Map<Session, NodeJS.Timeout>();
  private readonly turns = new PathLocks();

  constructor(private readonly context: DaemonContext) {}

  list(): OutputOf<(typeof lspOperations)['lsp.sessions']>['sessions'] {
    return [...this.running.values()]
      .filter(({ connection }) => connection.isOpen)
      .map(({ connection, project, lastUsedAt }) => ({
        server: connection.server.name,
        root: this.context.paths.display(project.root),
        pid: connection.pid,
        idleSeconds: Math.round((Date.now() - lastUsedAt) / 1000),
      }));
  }

  /** Requests to one server take turns, so that each sees the files as they were when its turn began. */
  async use<Result>(target: LspTarget, work: (subject: Subject) => Promise<Result>): Promise<Result> {
    const { paths } = this.context;
    const path = paths.resolve(target.path);
    await withRegularFile(path, paths.display(path), async () => {});
    const project = new Project(this.context, target.server, path);
    const key = `${project.root}/:${target.server.name}`;
    const attempt = async (): Promise<Result> => {
      const session = await this.current(key, target.server, project);
      try {
        return await work(new Subject(session, await session.send(path), target));
      } finally {
        session.lastUsedAt = Date.now();
        this.idleTimers.set(session, setTimeout(() => this.stop(key), target.server.idleMs).unref());
      }
    };
    return this.turns.hold([key], () => {
      const wasRunning = this.running.has(key);
      // A server that died at rest may be found dead only by this request. No file is written before its answer.
      return attempt().catch((error) =>
        wasRunning && error.code === 'E_UPSTREAM' ? attempt() : Promise.reject(error),
      );
    });
  }

  private async current(key: string, server: LanguageServer, project: Project): Promise<Session> {
    const earlier = this.running.get(key);
    if (earlier) this.keepAwake(earlier);
    const stamps = await project.stamps();
    const isSameServer = earlier && isDeepStrictEqual(earlier.connection.server, server);
    if (isSameServer && (await earlier.catchUp(stamps).catch(() => false))) return earlier;
    this.stop(key);
    this.makeRoom();
    const connection = new LanguageConnection(server, project.root, await this.context.environment.variables());
    await connection.initialize().catch((error) => {
      connection.close();
      throw error;
    });
    const session = new Session(connection, project, this.context.paths, stamps);
    this.running.set(key, session);
    return session;
  }

  private makeRoom(): void {
    if (this.running.size < MOST_SESSIONS) return;
    const idle = [...this.running].filter(([, session]) => this.idleTimers.has(session));
    const [longestIdle] = idle.sort(([, a], [, b]) => a.lastUsedAt - b.lastUsedAt);
    if (longestIdle) this.stop(longestIdle[0]);
  }

  private keepAwake(session: Session): void {
    clearTimeout(this.idleTimers.get(session));
    this.idleTimers.delete(session);
  }

  private stop(key: string): void {
    const session = this.running.get(key);
    if (!session) return;
    this.keepAwake(session);
    session.connection.close();
    this.running.delete(key);
  }
}
