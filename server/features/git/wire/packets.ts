/** Git's pkt-line framing: four hex digits of length, which count themselves, then the payload. */

export const FLUSH = Buffer.from('0000');
const HEADER_BYTES = 4;
const LONGEST_PACKET = 65520;

export class MalformedPackets extends Error {}

export function packet(payload: Buffer | string): Buffer {
  const bytes = Buffer.from(payload);
  return Buffer.concat([Buffer.from((bytes.length + HEADER_BYTES).toString(16).padStart(4, '0')), bytes]);
}

/** Packets on a side band: 1 carries data, and 2 text for the user. */
export function onBand(band: 1 | 2, payload: Buffer): Buffer[] {
  const most = LONGEST_PACKET - HEADER_BYTES - 1;
  return Array.from({ length: Math.ceil(payload.length / most) }, (_, index) =>
    packet(Buffer.concat([Buffer.of(band), payload.subarray(index * most, (index + 1) * most)])),
  );
}

/** Takes bytes in pieces of any size, and gives whole packets. */
export class PacketReader {
  private unread: Buffer = Buffer.alloc(0);

  add(chunk: Buffer): void {
    this.unread = this.unread.length > 0 ? Buffer.concat([this.unread, chunk]) : chunk;
  }

  /** A payload, null for a flush, or undefined until more has been added. */
  next(): Buffer | null | undefined {
    if (this.unread.length < HEADER_BYTES) return undefined;
    const header = this.unread.toString('latin1', 0, HEADER_BYTES);
    const length = /^[0-9a-f]{4}$/.test(header) ? Number.parseInt(header, 16) : -1;
    if (length !== 0 && (length < HEADER_BYTES || length > LONGEST_PACKET))
      throw new MalformedPackets('a packet has no valid length');
    const end = Math.max(length, HEADER_BYTES);
    if (this.unread.length < end) return undefined;
    const payload = length === 0 ? null : this.unread.subarray(HEADER_BYTES, end);
    this.unread = this.unread.subarray(end);
    return payload;
  }
}
