import { hostnameOf } from '../lib/network/hostnames.ts';
import type { Events } from './events.ts';
import type { Settings } from './settings/settings.ts';

declare module './events.ts' {
  interface EventMap {
    'address.changed': [];
  }
}

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** Where this server is reached. A quick tunnel changes that while the server runs. */
export class Addresses {
  /** The port in use, known once the server listens. */
  port: number;
  /** False while the command line has opened the data folder by itself. */
  isListening = false;
  private learntPublicUrl: string | undefined;
  private learntPreviewUrl: string | undefined;
  private hostnames = new Set<string>();

  constructor(
    private readonly settings: Settings,
    private readonly events: Events,
  ) {
    this.port = settings.BERTH_PORT;
    this.collectHostnames();
  }

  get localUrl(): string {
    const host = this.settings.BERTH_HOST;
    if (host === '0.0.0.0' || host === '::') return `http://127.0.0.1:${this.port}`;
    return `http://${host.includes(':') ? `[${host}]` : host}:${this.port}`;
  }

  /** An origin, with no trailing slash. */
  get publicUrl(): string {
    return this.learntPublicUrl ?? this.settings.BERTH_PUBLIC_URL ?? this.localUrl;
  }

  set publicUrl(url: string) {
    if (url === this.learntPublicUrl) return;
    this.learntPublicUrl = url;
    this.collectHostnames();
    this.events.emit('address.changed');
  }

  /** The origin of a tunnel that serves previews alone, if there is one. */
  get previewUrl(): string | undefined {
    return this.learntPreviewUrl;
  }

  set previewUrl(url: string | undefined) {
    if (url === this.learntPreviewUrl) return;
    this.learntPreviewUrl = url;
    this.events.emit('address.changed');
  }

  /** Whether a Host header names this server. This is the defence against DNS rebinding. */
  answersTo(hostHeader: string | undefined): boolean {
    return this.hostnames.has(hostnameOf(hostHeader));
  }

  isOwnOrigin(origin: string, hostHeader: string | undefined): boolean {
    if (origin === this.publicUrl || origin === `https://${hostHeader}`) return true;
    // If the public address is HTTPS, its HTTP form is refused, because anyone on the network path could serve that.
    return origin === `http://${hostHeader}` && `https://${hostHeader}` !== this.publicUrl;
  }

  private collectHostnames(): void {
    const own = [this.publicUrl, this.localUrl].map((url) => new URL(url).hostname);
    this.hostnames = new Set([...LOOPBACK_NAMES, ...own, ...this.settings.BERTH_ALLOWED_HOSTS.map(hostnameOf)]);
  }
}
