import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { serveGit } from '../../support/git-backend.ts';
import { makeCertificate } from '../certificate.ts';

export const TOKEN = 'the-token-on-the-stand-in-forge';
/** What GitLab makes from a token for LFS. */
export const DERIVED_LOGIN = `Basic ${btoa('ada:a-token-made-for-lfs')}`;

interface Request {
  params: string[];
  query: Record<string, string>;
  body: any;
}

/** By method and path, as the forge's API description writes them. An array is sent in pages. */
export type Routes = Record<string, (request: Request) => unknown>;

export interface Exchange extends Omit<Request, 'params'> {
  route: string;
  status: number;
  reply: unknown;
}

export interface Failure {
  status: number;
  headers?: Record<string, string>;
  body?: object;
}

/** A forge over HTTPS on loopback: real git behind a token, and as much of an API as its routes give. */
export class StandIn {
  readonly dir = mkdtempSync(join(tmpdir(), 'berth-forge-'));
  readonly certificate = makeCertificate(this.dir);
  readonly exchanges: Exchange[] = [];
  url = '';
  /** Answers in place of the forge, where it gives a failure. */
  intercept: ((request: IncomingMessage) => Failure | undefined) | undefined;
  /** The next request that is created gets no answer. */
  losesNextAnswer = false;
  private readonly server = createServer(this.certificate, (request, response) => void this.answer(request, response));
  private routes: Routes = {};
  private apiPath = '';

  async start(host: string, apiPath: string, routes: Routes) {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    Object.assign(this, { apiPath, routes, url: `https://${host}:${(this.server.address() as AddressInfo).port}` });
  }

  stop() {
    this.server.close().closeAllConnections();
    rmSync(this.dir, { recursive: true });
  }

  /** A repository with one commit on `main`. Returns its address. */
  repository(path: string) {
    const script = `git init -q --bare -b main "$0" && cd "$0" &&
      git update-ref HEAD $(git -c user.name=Test -c user.email=test@example.com commit-tree -m First $(git mktree </dev/null))`;
    execFileSync('sh', ['-c', script, join(this.dir, `${path}.git`)]);
    return `${this.url}/${path}.git`;
  }

  commitOf(path: string, branch: string) {
    return execFileSync('git', ['-C', join(this.dir, `${path}.git`), 'rev-parse', branch], { encoding: 'utf8' }).trim();
  }

  private async answer(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, this.url);
    const send = ({ status, headers, body = {} }: Failure) =>
      void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    const isApi = url.pathname.startsWith(`${this.apiPath}/`);
    if (request.headers.authorization !== (isApi ? `Bearer ${TOKEN}` : `Basic ${btoa(`ada:${TOKEN}`)}`))
      return send({ status: 401, headers: { 'www-authenticate': 'Basic realm="forge"' } });
    const failure = this.intercept?.(request);
    if (failure) return send(failure);
    if (url.pathname.endsWith('/info/lfs/objects/batch')) {
      const href = url.href.replace('info/lfs/objects/batch', `gitlab-lfs/objects/${'f'.repeat(64)}`);
      const body = { objects: [{ actions: { download: { href, header: { Authorization: DERIVED_LOGIN } } } }] };
      return send({ status: 200, headers: { 'set-cookie': 'session=begun' }, body });
    }
    if (!isApi) return serveGit(this.dir, request, response, 'ada');

    const asked = `${request.method} ${url.pathname.slice(this.apiPath.length)}`;
    const match = (route: string) => new RegExp(`^${route.replace(/\{\w+\}/g, '([^/]+)')}$`).exec(asked);
    const route = Object.keys(this.routes).find(match);
    const given = { query: Object.fromEntries(url.searchParams), body: JSON.parse((await text(request)) || '{}') };
    const whole = route && this.routes[route]!({ ...given, params: match(route)!.slice(1).map(decodeURIComponent) });
    if (!whole) return send({ status: 404, body: { message: 'Not Found' } });
    const [size, page] = [Number(given.query.per_page ?? 20), Number(given.query.page ?? 1)];
    const reply = Array.isArray(whole) ? whole.slice((page - 1) * size, page * size) : whole;
    const status = request.method === 'POST' ? 201 : 200;
    this.exchanges.push({ ...given, route, status, reply });
    if (status === 201 && this.losesNextAnswer) {
      this.losesNextAnswer = false;
      return void response.destroy();
    }
    url.searchParams.set('page', String(page + 1));
    const hasMore = Array.isArray(whole) && whole.length > page * size;
    send({ status, headers: hasMore ? { link: `<${url}>; rel="next"` } : {}, body: reply });
  }
}
