import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Actor } from '../../../kernel/identity/caller.ts';
import type { Exchange, Reply } from '../../broker/public.ts';
import type { Egress } from '../../egress/public.ts';
import type { ConnectionAccess } from '../connections/access.ts';
import type { Connection, Site } from '../connections/connection.ts';
import type { Connections } from '../connections/store.ts';
import { type Pushes, PushRefused } from '../push/pushes.ts';
import { isDownload, isOwnUnlock, LFS_TYPE, withoutLogins } from './lfs.ts';
import { FLUSH, MalformedPackets } from './packets.ts';
import { REPORT_TYPE, ReportReader, refusalReport } from './push-report.ts';
import { type PushRequest, PushRequestParser } from './push-request.ts';
import { type GitRoute, routeOf } from './routes.ts';
import { basic, sendSigned } from './signing.ts';

interface Dependencies {
  egress: Egress;
  connections: Connections;
  access: ConnectionAccess;
  pushes: Pushes;
}

/** A request on one of git's routes, from someone who may work in its workspace. */
interface GitRequest extends GitRoute {
  exchange: Exchange;
  actor: Actor;
}

/** Puts a connection's token into git's own requests to its forge, and into no others. */
export class GitRelay {
  constructor(private readonly deps: Dependencies) {}

  /** A request with no pass goes on with no credential. The forge then asks git to sign in, and git sends the pass. */
  async handle(exchange: Exchange, site: Site): Promise<void> {
    const route = routeOf(site, exchange.method, exchange.target);
    if (!route || !exchange.pass) return;
    try {
      const actor = exchange.actor();
      if (!actor)
        throw new BerthError(
          'E_DENIED',
          'Whoever started this process no longer has access to this workspace. Run git from a new command.',
        );
      const request = { ...route, exchange, actor };
      await (route.kind === 'push' ? this.push(request) : this.forward(request));
    } catch (error) {
      if (!(error instanceof BerthError) || error.code === 'E_UPSTREAM') throw error;
      // Git prints the text of a 403. For a 401 it would only ask for a password.
      const message = `Berth: ${error.message}`;
      if (route.isLfs) await exchange.answer(403, JSON.stringify({ message }), { 'content-type': LFS_TYPE });
      else await exchange.answer(403, `${message}\n`);
    }
  }

  private async forward(request: GitRequest): Promise<void> {
    const { exchange, actor, address, kind } = request;
    if (kind === 'unlock' && !(await isOwnUnlock(exchange)))
      throw new BerthError('E_DENIED', "A workspace cannot break another's LFS lock. Ask its holder.");
    const need = kind === 'read' || (kind === 'batch' && (await isDownload(exchange))) ? 'read' : 'write';
    const reply = await this.send(request, this.deps.access.choose(actor.member, exchange.workspace, address, need));
    if (kind !== 'batch' || reply.status >= 300) return exchange.relay(reply);
    const body = await withoutLogins(reply, address.site, basic('berth', exchange.pass as string));
    await exchange.answer(reply.status, body, { 'content-type': LFS_TYPE });
  }

  private async push(request: GitRequest): Promise<void> {
    const { access, pushes, egress } = this.deps;
    const { exchange, actor, address } = request;
    const { workspace, signal } = exchange;
    const connection = access.choose(actor.member, workspace, address, 'write');
    const parsed = await readPush(exchange).catch((error) => {
      if (!(error instanceof MalformedPackets)) throw error;
      const message = `This push was refused, because Berth cannot check it: ${error.message}.`;
      pushes.refused({ workspace, actor, address, updates: [], options: [] }, message);
      throw new BerthError('E_DENIED', message);
    });
    // Git's probe before a large push names no ref, and the forge need not see it.
    if (parsed.updates.length === 0) return exchange.answer(200, FLUSH, { 'content-type': REPORT_TYPE });

    const push = { ...parsed, workspace, actor, address, connection };
    let reply: Reply;
    const report = new ReportReader(parsed);
    try {
      await pushes.authorize(push, signal, (message) => egress.tell(workspace, `A git push was held. ${message}`));
      pushes.started(push);
      reply = await this.send(request, connection).catch((error) => {
        pushes.finished(push, report);
        throw error;
      });
    } catch (error) {
      if (!(error instanceof BerthError)) throw error;
      return exchange.answer(200, reportOf(parsed, error), { 'content-type': REPORT_TYPE });
    }

    // The outcome is stored before git learns it, so that its next push finds the branch its own.
    let isRecorded = false;
    const record = (): void => {
      if (!isRecorded) pushes.finished(push, report);
      isRecorded = true;
    };
    const observe = (chunk: Buffer): void => {
      if (reply.status === 200) report.add(chunk);
      if (report.isComplete) record();
    };
    await exchange.relay(reply, observe).finally(record);
  }

  private async send(request: GitRequest, connection: Connection): Promise<Reply> {
    const { access, connections } = this.deps;
    const { exchange, actor, address } = request;
    return sendSigned(exchange, request, {
      connection,
      token: connections.tokenOf(connection),
      isAuthorized(): boolean {
        const current = access.find(exchange.actor()?.member ?? actor.member, exchange.workspace, address);
        return current?.id === connection.id && (connection.readOnly || !current.readOnly);
      },
    });
  }
}

async function readPush(exchange: Exchange): Promise<PushRequest> {
  if (exchange.headers['content-encoding']) throw new MalformedPackets('it is compressed');
  const parser = new PushRequestParser();
  for (let read = 0; ; ) {
    // Asking for twice as much each time keeps the copying linear. A push that has more to say sends it unasked.
    const start = await exchange.readStart(read * 2 + 1);
    if (start.length === read) throw new MalformedPackets('it ends too early');
    const request = parser.add(start.subarray(read));
    if (request) return request;
    read = start.length;
  }
}

function reportOf(request: PushRequest, error: BerthError): Buffer {
  const findings = error instanceof PushRefused ? error.findings : [];
  const brief = (ref: string): string => {
    const finding = findings.find((each) => (each.ref ?? ref) === ref);
    if (finding) return `Berth's push rules refuse ${finding.what}`;
    return findings.length > 0 ? 'Berth refused another ref of this push' : `Berth: ${error.message}`;
  };
  return refusalReport(request, brief, `Berth: ${error.message}`);
}
