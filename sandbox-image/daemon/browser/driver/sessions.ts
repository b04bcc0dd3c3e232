import { type Browser, chromium } from 'playwright-core';
import { BerthError } from '../../../protocol/errors.ts';
import { noSession, type Opening } from '../messages.ts';
import { firstLine } from './explain.ts';
import { Session } from './session.ts';

const MOST_SESSIONS = 8;
const LAUNCH_TIMEOUT_MS = 40_000;

interface Claim {
  owner: string;
  sessionId: string;
}

/** One Chromium, in which each session has a profile of its own. */
export class Sessions {
  private readonly sessions = new Map<string, Session>();
  private browser: Promise<Browser> | undefined;
  private starting = 0;
  private lastEndedAt = Date.now();

  get emptyForMs(): number {
    return this.sessions.size + this.starting > 0 ? 0 : Date.now() - this.lastEndedAt;
  }

  of(owner: string): Session[] {
    return [...this.sessions.values()].filter((session) => session.owner === owner);
  }

  find({ owner, sessionId }: Claim): Session {
    const session = this.sessions.get(sessionId);
    if (session?.owner !== owner) throw noSession(sessionId);
    session.idleTimer?.refresh();
    return session;
  }

  async use<Result>(claim: Claim, work: (session: Session) => Promise<Result>): Promise<Result> {
    const session = this.find(claim);
    return session.inTurn(() => work(session));
  }

  /** A session whose first step fails is not kept, since nobody learns its id. */
  async open<Result>(opening: Opening, first: (session: Session) => Promise<Result>): Promise<Result> {
    if (this.sessions.size + this.starting >= MOST_SESSIONS) {
      throw new BerthError(
        'E_BUSY',
        `This workspace has ${MOST_SESSIONS} browser sessions, the limit. browser_status lists yours, and browser_close ends one.`,
      );
    }
    this.starting++;
    const session = await this.create(opening).finally(() => this.starting--);
    try {
      return await session.inTurn(() => first(session));
    } catch (error) {
      await this.close(session);
      throw error;
    }
  }

  async close(session: Session): Promise<void> {
    this.forget(session);
    await session.context.close().catch(() => {});
  }

  private forget({ id, idleTimer }: Session): void {
    clearTimeout(idleTimer);
    this.sessions.delete(id);
    this.lastEndedAt = Date.now();
  }

  private async create(opening: Opening): Promise<Session> {
    const { owner, width, height, proxy, idleMs } = opening;
    this.browser ??= this.launch(opening);
    const context = await (await this.browser).newContext({
      viewport: { width, height },
      acceptDownloads: false,
      // For the session only: Chromium's own requests to its makers then have no way out.
      proxy: proxy ? { server: proxy, bypass: 'localhost,*.localhost,127.0.0.1,[::1]' } : undefined,
    });
    const session = new Session(owner, context);
    await context.newPage();
    session.idleTimer = setTimeout(() => session.isBusy || void this.close(session), idleMs);
    context.once('close', () => this.forget(session));
    this.sessions.set(session.id, session);
    return session;
  }

  private async launch({ chromium: executablePath, brokerKeyHash }: Opening): Promise<Browser> {
    // Chromium reads no file of authorities. This makes it accept that one key, and nothing else.
    const args = [
      '--disable-gpu',
      ...(brokerKeyHash ? [`--ignore-certificate-errors-spki-list=${brokerKeyHash}`] : []),
    ];
    try {
      // The workspace is the sandbox. Chromium's own needs privileges that a workspace lacks.
      const options = { executablePath, chromiumSandbox: false, args, timeout: LAUNCH_TIMEOUT_MS };
      return (await chromium.launch(options)).once('disconnected', () => {
        this.browser = undefined;
      });
    } catch (error) {
      this.browser = undefined;
      const cause = /\[err\] (.*)/.exec(String(error))?.[1]?.slice(0, 300) ?? firstLine(error);
      throw new BerthError(
        'E_BROWSER_UNAVAILABLE',
        `Chromium did not start: ${cause}. It needs about 300 MB of memory, and a snap cannot run in a workspace. The operator can name another with BERTH_CHROMIUM.`,
      );
    }
  }
}
