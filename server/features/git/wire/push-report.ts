import { FLUSH, MalformedPackets, onBand, PacketReader, packet } from './packets.ts';
import type { PushRequest } from './push-request.ts';

export const REPORT_TYPE = 'application/x-git-receive-pack-result';

/** Answers a push as a forge would refuse it, so that git prints the reasons itself. */
export function refusalReport(
  { updates, hasSideBand }: PushRequest,
  brief: (ref: string) => string,
  why: string,
): Buffer {
  const lines = updates.map(({ ref }) => packet(`ng ${ref} ${brief(ref).replace(/\s+/g, ' ').slice(0, 500)}\n`));
  const report = Buffer.concat([packet('unpack ok\n'), ...lines, FLUSH]);
  if (!hasSideBand) return report;
  return Buffer.concat([...onBand(2, Buffer.from(`${why}\n`)), ...onBand(1, report), FLUSH]);
}

/** Follows a forge's answer to a push, for what became of each ref. */
export class ReportReader {
  /** `ok`, or the forge's reason. A ref that is missing has no known outcome. */
  readonly outcomes = new Map<string, { isAccepted: boolean; reason?: string }>();
  private readonly bands = new PacketReader();
  private readonly report = new PacketReader();
  private readonly refs: Set<string>;
  private isUnreadable = false;

  constructor(private readonly request: PushRequest) {
    this.refs = new Set(request.updates.map(({ ref }) => ref));
  }

  get isComplete(): boolean {
    return this.outcomes.size === this.refs.size;
  }

  add(chunk: Buffer): void {
    if (this.isUnreadable) return;
    try {
      if (!this.request.hasSideBand) this.readReport(chunk);
      else this.readBands(chunk);
    } catch (error) {
      if (!(error instanceof MalformedPackets)) throw error;
      this.isUnreadable = true;
    }
  }

  private readBands(chunk: Buffer): void {
    this.bands.add(chunk);
    for (let payload = this.bands.next(); payload !== undefined; payload = this.bands.next())
      if (payload?.[0] === 1) this.readReport(payload.subarray(1));
  }

  private readReport(chunk: Buffer): void {
    this.report.add(chunk);
    for (let payload = this.report.next(); payload !== undefined; payload = this.report.next()) {
      const [, verdict, ref = '', reason] = /^(ok|ng) ([^ \n]+) ?(.*)/.exec(payload?.toString() ?? '') ?? [];
      if (this.refs.has(ref)) this.outcomes.set(ref, { isAccepted: verdict === 'ok', reason: reason || undefined });
    }
  }
}
