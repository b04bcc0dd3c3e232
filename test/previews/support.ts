import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Page } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import type { Agent } from '../support/agent.ts';
import type { Berth } from '../support/berth.ts';
import { PROJECT } from '../support/paths.ts';

export const OFFLINE = { BERTH_NETWORK: 'none' };

/** Copies one of this project's packages into a folder, with what it needs, so that no registry is asked. */
export function installPackage(folder: string, name: string) {
  const [source, target] = [PROJECT, folder].map((root) => join(root, 'node_modules', name)) as [string, string];
  if (!existsSync(source) || existsSync(target)) return;
  cpSync(source, target, { recursive: true, dereference: true });
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
  for (const needed of Object.keys({ ...dependencies, ...optionalDependencies })) installPackage(folder, needed);
}

export async function startApp(berth: Berth, port: number, { address = '127.0.0.1', cwd = '.' } = {}) {
  if (!existsSync(join(berth.files, 'app.mjs'))) {
    cpSync(join(import.meta.dirname, 'fixtures/app.mjs'), join(berth.files, 'app.mjs'));
    installPackage(berth.files, 'ws');
  }
  const command = `node /workspace/app.mjs ${port} ${address}`;
  return (await berth.call('start_background_process', { command, cwd, wait_for_port: port })).data.id as string;
}

/** The path at which the app gives this reply. */
export function replyWith(reply: object) {
  return `/reply?with=${encodeURIComponent(JSON.stringify(reply))}`;
}

export async function share(agent: Agent, port: number, args: object = {}) {
  const { data } = await agent.call('share_preview', { port, confirm_public: true, ...args });
  return data as { id: string; url: string; note: string; expiresAt: string };
}

export async function openLink(page: Page, url: string) {
  await page.goto(url);
  await page.getByRole('button', { name: 'Open preview' }).click();
  await page.waitForURL(`${new URL(url).origin}/`);
  return page;
}

interface Sending {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Buffer;
}

/** Somebody with a link and no browser. Paths go out exactly as written. */
export class Visitor {
  readonly origin: string;
  readonly host: string;
  readonly linkPath: string;
  cookie = '';

  constructor(
    private readonly berth: Pick<Berth, 'url'>,
    url: string,
  ) {
    const link = new URL(url);
    this.origin = link.origin;
    this.host = link.host;
    this.linkPath = link.pathname + link.search;
  }

  async enter(headers: OutgoingHttpHeaders = {}) {
    const reply = await this.send(this.linkPath, { method: 'POST', headers });
    this.cookie = reply.headers['set-cookie']!.at(-1)!.split(';')[0]!;
    return this;
  }

  async stream(path: string, { method, headers, body }: Sending = {}): Promise<IncomingMessage> {
    const all = { host: this.host, cookie: this.cookie, ...headers };
    const outgoing = request(this.berth.url, { method, path, headers: all, agent: false }).on('error', () => {});
    onTestFinished(() => void outgoing.destroy());
    return (await once(outgoing.end(body), 'response'))[0];
  }

  async send(path: string, sending: Sending = {}) {
    const reply = await this.stream(path, sending);
    const bytes = await buffer(reply);
    return { status: reply.statusCode, headers: reply.headers, bytes, text: bytes.toString() };
  }

  /** What the app says that it received. */
  async seen(path: string, sending: Sending = {}) {
    return JSON.parse((await this.send(path, sending)).text);
  }

  async socket(headers: OutgoingHttpHeaders = {}, path = '/socket') {
    const all = { host: this.host, cookie: this.cookie, origin: this.origin, ...headers };
    const socket = new WebSocket(this.berth.url.replace('http', 'ws') + path, { headers: all });
    onTestFinished(() => socket.on('error', () => {}).terminate());
    const [greeting] = await once(socket, 'message');
    return { socket, headers: JSON.parse(String(greeting)) };
  }
}

export async function visit(berth: Berth, port: number, args: object = {}) {
  const { id, url } = await share(berth.agent, port, args);
  return Object.assign(await new Visitor(berth, url).enter(), { id });
}
