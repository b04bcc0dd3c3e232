import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ServiceDefinition, type serviceOperations, WATCH_MS } from '../../protocol/services.ts';
import type { Handlers } from '../handlers.ts';
import type { ProcessTable } from '../processes/table.ts';
import { Service } from './service.ts';

const PORT_PATIENCE_MS = 30_000;
const PORT_POLL_MS = 100;

/** Keeps a workspace's services running, also while the server is away. The server holds their definitions. */
export class Supervisor {
  private services = new Map<string, Service>();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private version = 0;
  /** A change waits for the one before it. */
  private changing: Promise<unknown> = Promise.resolve();

  constructor(private readonly table: ProcessTable) {
    table.onStop = (id) => this.services.get(id)?.release();
  }

  readonly calls: Handlers<typeof serviceOperations> = {
    'services.set': async ({ services, waitMs }) => {
      await this.change(() => this.set(services));
      const ready = Promise.all(Array.from(this.services.values(), (service) => service.ready));
      await Promise.race([ready, sleep(waitMs)]);
      return {};
    },
    'services.suspend': async () => {
      await this.change(() => Promise.all(Array.from(this.services.values(), (service) => service.suspend())));
      return {};
    },
    'services.watch': async ({ after }, { signal }) => {
      if (after === this.version) {
        const timer = setTimeout(() => this.changes.emit('change'), WATCH_MS);
        await once(this.changes, 'change', { signal }).finally(() => clearTimeout(timer));
      }
      return { version: this.version, services: Array.from(this.services.values(), ({ status }) => status) };
    },
  };

  /** Waits for a port while a service may be about to open it, so that the request which wakes a workspace succeeds. */
  async awaitPort(port: number, signal: AbortSignal): Promise<void> {
    const giveUpAt = performance.now() + PORT_PATIENCE_MS;
    while (this.services.size > 0 && !this.table.listeners.find(port) && performance.now() < giveUpAt) {
      if (![...this.services.values()].some((service) => service.isComingUp)) return;
      await sleep(PORT_POLL_MS, undefined, { signal });
    }
  }

  private change(work: () => Promise<unknown>): Promise<unknown> {
    this.changing = this.changing.then(work, work);
    return this.changing;
  }

  private async set(definitions: ServiceDefinition[]): Promise<void> {
    const wanted = new Set(definitions.map((definition) => JSON.stringify(definition)));
    const outdated = [...this.services.values()].filter(({ definition }) => !wanted.has(JSON.stringify(definition)));
    await Promise.all(outdated.map((service) => service.suspend()));
    for (const service of outdated) {
      service.release();
      this.services.delete(service.definition.id);
    }
    const create = (definition: ServiceDefinition): Service =>
      new Service(definition, this.table, () => this.announce());
    this.services = new Map(definitions.map((each) => [each.id, this.services.get(each.id) ?? create(each)]));
    let before: Promise<void> = Promise.resolve();
    for (const service of this.services.values()) {
      service.start(before);
      before = service.ready;
    }
    this.announce();
  }

  private announce(): void {
    this.version++;
    this.changes.emit('change');
  }
}
