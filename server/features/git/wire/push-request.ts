import { isUtf8 } from 'node:buffer';
import { MalformedPackets, PacketReader } from './packets.ts';

export interface RefUpdate {
  ref: string;
  /** Null where the ref is to be created. */
  from: string | null;
  /** Null where it is to be deleted. */
  to: string | null;
}

/** What a push says before its pack. */
export interface PushRequest {
  /** Empty for the probe that git sends before a large push. */
  updates: RefUpdate[];
  options: string[];
  hasSideBand: boolean;
}

export const MOST_UPDATES = 1000;
const MOST_BYTES = 2 ** 20;
const LONGEST_REF = 1000;

const ID = '[0-9a-f]{40}|[0-9a-f]{64}';
const SHALLOW = new RegExp(`^shallow (${ID})$`);
const COMMAND = new RegExp(`^(${ID}) (${ID}) ([^\\0]+)(?:\\0(.*))?$`, 's');
/** Any other might change what the forge takes the rest of the request to mean. */
const CAPABILITY =
  /^(report-status(-v2)?|side-band-64k|quiet|atomic|ofs-delta|delete-refs|push-options|(object-format|agent|session-id)=[!-~]+)$/;
/** What `git check-ref-format` refuses. */
const NOT_IN_A_REF = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[/.]|\.lock(\/|$)|[/.]$/u;

export function isValidRef(ref: string): boolean {
  return ref.startsWith('refs/') && ref.length <= LONGEST_REF && !NOT_IN_A_REF.test(ref);
}

/** Reads the start of a `git-receive-pack` request. It takes only what git's grammar allows, and throws `MalformedPackets`. */
export class PushRequestParser {
  private readonly packets = new PacketReader();
  private readonly updates = new Map<string, RefUpdate>();
  private readonly options: string[] = [];
  private capabilities: string[] = [];
  private isInOptions = false;
  private bytes = 0;

  /** Gives the request once it is whole. What follows it is the pack. */
  add(chunk: Buffer): PushRequest | undefined {
    this.packets.add(chunk);
    for (let payload = this.packets.next(); payload !== undefined; payload = this.packets.next()) {
      if (payload) this.readLine(payload);
      else if (!this.isInOptions && this.capabilities.includes('push-options')) this.isInOptions = true;
      else return this.finish();
    }
    return undefined;
  }

  private readLine(payload: Buffer): void {
    this.bytes += payload.length + 4;
    if (this.bytes > MOST_BYTES) throw new MalformedPackets('it says over 1 MB before its pack');
    if (!isUtf8(payload)) throw new MalformedPackets('a line is not UTF-8');
    const line = payload.toString().replace(/\n$/, '');
    if (this.isInOptions) this.options.push(line);
    else if (line.startsWith('push-cert\0')) throw new MalformedPackets('it is signed (push without --signed)');
    else if (this.updates.size > 0 || !SHALLOW.test(line)) this.readCommand(line);
  }

  private readCommand(line: string): void {
    const [, from, to = '', ref = '', capabilities] = COMMAND.exec(line) ?? [];
    if (!from || from.length !== to.length) throw new MalformedPackets('a line is no command');
    if (!isValidRef(ref)) throw new MalformedPackets('a ref has no valid name');
    if (this.updates.has(ref)) throw new MalformedPackets('it names a ref twice');
    if (this.updates.size >= MOST_UPDATES) throw new MalformedPackets(`it names over ${MOST_UPDATES} refs`);
    if (capabilities !== undefined) {
      this.capabilities = capabilities.split(' ').filter(Boolean);
      if (this.updates.size > 0 || !this.capabilities.every((each) => CAPABILITY.test(each)))
        throw new MalformedPackets('it asks for an unknown capability');
    }
    const idOf = (id: string): string | null => (/^0+$/.test(id) ? null : id);
    this.updates.set(ref, { ref, from: idOf(from), to: idOf(to) });
  }

  private finish(): PushRequest {
    const { options, capabilities } = this;
    const updates = [...this.updates.values()];
    // Only the forge's report says what happened, which the audit log needs.
    if (updates.length > 0 && !capabilities.some((each) => each.startsWith('report-status')))
      throw new MalformedPackets('it asks for no report');
    return { updates, options, hasSideBand: capabilities.includes('side-band-64k') };
  }
}
