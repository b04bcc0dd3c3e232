import { hash as hashOnce } from 'node:crypto';

/** An event to log, before it gets its number, time and hash. */
export interface AuditEvent {
  /** `call`, `call.started`, `request.refused`, `api`, `log.recovered` and the like. */
  event: string;
  member?: string;
  /** The name and id of the agent's token or grant. */
  token?: string;
  tokenId?: string;
  address?: string;
  workspace?: string;
  tool?: string;
  /** Ties a call's entries together, and is its task id. */
  callId?: string;
  input?: unknown;
  /** `ok`, or an error code. */
  outcome?: string;
  durationMs?: number;
  flags?: string[];
  detail?: string;
}

export interface AuditEntry extends AuditEvent {
  seq: number;
  time: string;
  prev: string;
  hash: string;
}

export const FIRST_PREV = '0'.repeat(64);
const HASH_FIELD_LENGTH = ',"hash":""}'.length + 64;

function sha256(text: string): string {
  return hashOnce('sha256', text);
}

/** The hash covers the line's own bytes up to the hash field, so that checking it needs no canonical JSON. */
export function sealEntry(unsealed: Omit<AuditEntry, 'hash'>): { entry: AuditEntry; line: string } {
  const covered = JSON.stringify(unsealed).slice(0, -1);
  const hash = sha256(covered);
  return { entry: { ...unsealed, hash }, line: `${covered},"hash":"${hash}"}\n` };
}

export function isIntact(line: string, entry: AuditEntry): boolean {
  return sha256(line.slice(0, -HASH_FIELD_LENGTH)) === entry.hash;
}

export function parseEntry(line: string): AuditEntry | undefined {
  try {
    const entry = JSON.parse(line);
    return Number.isInteger(entry.seq) && typeof entry.hash === 'string' ? entry : undefined;
  } catch {
    return undefined;
  }
}
