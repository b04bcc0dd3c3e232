import { randomBytes } from 'node:crypto';
import { RESULT_CHARACTERS } from '../../protocol/limits.ts';
import type { CodeResult } from '../../protocol/python.ts';
import { headAndTail } from '../processes/excerpt.ts';
import { capacityOf, Log, type LogLimits } from '../processes/log.ts';
import { MemoryStorage } from '../processes/storage.ts';

const LIMITS: LogLimits = { headBytes: 32 * 1024, tailBytes: 96 * 1024 };
/** Leaves room in a result for JSON's escapes. */
const TEXT_BYTES = RESULT_CHARACTERS * 0.8;
const SECTION_BYTES = { about: 1000, error: 6000, files: 4000 };
const OUTPUT_SHARE = 1 / 3;
const LONGEST_MARK = 64;
const [ESCAPE, BELL] = [0x1b, 0x07];

type Printed = Pick<CodeResult, 'output' | 'value' | 'error' | 'files' | 'truncated'> & { about: string };

/**
 * Sorts what a session prints for one piece of code. The kernel begins each section with `ESC ] berth;tag;name BEL`.
 * So values and tracebacks are masked and logged like any output, and whoever reads the log sees no marks.
 */
export class Cell {
  readonly tag = randomBytes(8).toString('hex');
  private readonly markStart = Buffer.from(`\x1b]berth;${this.tag};`);
  private readonly sections = new Map<string, Log>();
  private section = 'output';
  /** What may be the start of a mark. */
  private held = Buffer.alloc(0);

  constructor(private readonly on: { started(): void; done(): void }) {}

  accept(chunk: Buffer): void {
    let rest = Buffer.concat([this.held, chunk]);
    for (let at = rest.indexOf(this.markStart); at >= 0; at = rest.indexOf(this.markStart)) {
      const end = rest.indexOf(BELL, at);
      if (end < 0) break;
      this.append(rest.subarray(0, at));
      this.enter(rest.toString('latin1', at + this.markStart.length, end));
      rest = rest.subarray(end + 1);
    }
    const last = rest.lastIndexOf(ESCAPE);
    const kept = last >= 0 && rest.length - last < LONGEST_MARK ? last : rest.length;
    this.append(rest.subarray(0, kept));
    this.held = rest.subarray(kept);
  }

  read(): Printed {
    this.append(this.held);
    this.held = Buffer.alloc(0);
    let room = TEXT_BYTES;
    let truncated = false;
    const take = (section: string, maxBytes: number): string => {
      const log = this.sections.get(section);
      const excerpt = log && headAndTail(log, { from: 0, maxBytes, growing: false }, false);
      truncated ||= excerpt?.truncated ?? false;
      room -= Buffer.byteLength(excerpt?.text ?? '');
      return excerpt?.text ?? '';
    };
    const about = take('about', SECTION_BYTES.about).trim();
    const error = take('error', SECTION_BYTES.error).trimEnd() || null;
    const files = take('files', SECTION_BYTES.files)
      .split('\n')
      .filter((line) => line && !line.startsWith('[…'));
    const forOutput = Math.min(this.sections.get('output')?.length ?? 0, Math.floor(room * OUTPUT_SHARE));
    const value = take('value', room - forOutput).trimEnd() || null;
    const output = take('output', room);
    return { about, output, value, error, files, truncated };
  }

  private enter(section: string): void {
    if (section === 'started') {
      this.on.started();
    } else {
      this.section = section;
      if (section === 'done') this.on.done();
    }
  }

  private append(bytes: Buffer): void {
    if (bytes.length === 0) return;
    const log = this.sections.get(this.section) ?? new Log(new MemoryStorage(capacityOf(LIMITS)), LIMITS);
    this.sections.set(this.section, log);
    log.append(bytes);
  }
}
