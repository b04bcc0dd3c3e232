import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** What a job prints, in the engine's framing. */
function frame(output: string) {
  const header = Buffer.from([1, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(output.length, 4);
  return Buffer.concat([header, Buffer.from(output)]);
}

/** A Docker engine that runs nothing. It knows the containers that it is given, and records what it is asked to do. */
export class StandInEngine {
  readonly containers: any[] = [];
  readonly created: any[] = [];
  /** Every request that would change something, as `METHOD /path`. */
  readonly changes: string[] = [];
  /** What each job has read. */
  readonly inputs: string[] = [];
  jobOutput = '';

  private readonly server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://engine');
    const path = pathname.replace(/^\/v[\d.]+/, '');
    const body = await text(request);
    if (request.method !== 'GET') this.changes.push(`${request.method} ${path}`);
    if (path === '/containers/create') this.created.push(JSON.parse(body));
    const reply = this.reply(request.method!, path, JSON.parse(searchParams.get('filters') ?? '{}'));
    response.writeHead(reply ? 200 : 404).end(JSON.stringify(reply ?? { message: 'no such thing' }));
  }).on('upgrade', async (request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n');
    if (request.url!.includes('/exec/')) return void socket.resume().end();
    let input = '';
    await once(
      socket.on('data', (chunk) => (input += chunk)),
      'end',
    ).catch(() => {});
    this.inputs.push(input);
    socket.end(frame(this.jobOutput));
  });

  listen(socket: string) {
    return once(this.server.listen(socket), 'listening');
  }

  close() {
    this.server.close().closeAllConnections();
  }

  add(Id: string, Labels: Record<string, string>, { Env = [] as string[], Mounts = [] as object[] } = {}) {
    const container = { Id, Config: { Labels, Env }, Mounts, State: { Status: 'running', Running: true } };
    this.containers.push(container);
    return container;
  }

  private reply(method: string, path: string, { label = [] }: { label?: string[] }) {
    if (path === '/version') return { ApiVersion: '1.44', MinAPIVersion: '1.24' };
    if (path === '/info') return { NCPU: 64, MemoryLimit: true, CpuCfsQuota: true, PidsLimit: true };
    if (path.startsWith('/images/')) return { Id: 'image' };
    if (path === '/networks') return [];
    if (method !== 'GET') return { Id: 'made', StatusCode: 0 };
    if (path === '/volumes') return { Volumes: [] };
    if (path.startsWith('/exec/')) return { ExitCode: 0 };
    if (path !== '/containers/json') return this.containers.find(({ Id }) => path === `/containers/${Id}/json`);
    const has = (labels: Record<string, string>, [name, value]: string[]) =>
      name! in labels && (value === undefined || labels[name!] === value);
    return this.containers
      .filter(({ Config }) => label.every((each) => has(Config.Labels, each.split('='))))
      .map(({ Id, Config, State }) => ({ Id, Labels: Config.Labels, State: State.Status, Created: 0 }));
  }
}
