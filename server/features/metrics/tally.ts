import type { AuditEntry } from '../../kernel/audit/entry.ts';
import type { Call } from '../../kernel/calls/call.ts';
import type { Catalog } from '../../kernel/calls/catalog.ts';
import type { Events } from '../../kernel/events.ts';
import type { Metric, Sample } from './exposition.ts';

const BUCKET_SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10, 45, 300, Infinity];

interface ToolTally {
  outcomes: Map<string, number>;
  /** How many calls fell into each bucket, and into no earlier one. */
  buckets: Map<number, number>;
  seconds: number;
}

interface Dependencies {
  catalog: Catalog;
  events: Events;
}

function countIn<Key>(counts: Map<Key, number>, key: Key): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

function histogramOf(tool: string, { buckets, seconds }: ToolTally): Sample[] {
  let count = 0;
  const cumulative = BUCKET_SECONDS.map((bound) => {
    count += buckets.get(bound) ?? 0;
    return { suffix: '_bucket', labels: { tool, le: bound === Infinity ? '+Inf' : String(bound) }, value: count };
  });
  return [
    ...cumulative,
    { suffix: '_sum', labels: { tool }, value: seconds },
    { suffix: '_count', labels: { tool }, value: count },
  ];
}

/** Counts what the server does. Each call only increments counters, and the rest is computed at a scrape. */
export class Tally {
  private readonly events = new Map<string, number>();
  private readonly tools = new Map<string, ToolTally>();
  private readonly running = new Set<Call>();

  constructor(private readonly deps: Dependencies) {
    deps.events.on('audit.entry', (entry) => this.count(entry));
    deps.events
      .on('call.started', (call) => this.running.add(call))
      .on('call.finished', (call) => this.running.delete(call));
  }

  metrics(): Metric[] {
    const tools = [...this.tools];
    return [
      {
        name: 'berth_calls_total',
        type: 'counter',
        help: 'Tool calls that have ended, by outcome: ok, repeated or an error code.',
        samples: tools.flatMap(([tool, { outcomes }]) =>
          [...outcomes].map(([outcome, value]) => ({ labels: { tool, outcome }, value })),
        ),
      },
      {
        name: 'berth_call_duration_seconds',
        type: 'histogram',
        help: 'How long calls took, with any wait for approval.',
        samples: tools.flatMap(([tool, tally]) => histogramOf(tool, tally)),
      },
      {
        name: 'berth_calls_running',
        type: 'gauge',
        help: 'Calls that have begun and not ended.',
        samples: [{ value: this.running.size }],
      },
      {
        name: 'berth_approvals_pending',
        type: 'gauge',
        help: 'Calls that wait for a person.',
        samples: [{ value: [...this.running].filter(({ task }) => task.status === 'pending_approval').length }],
      },
      {
        name: 'berth_audit_entries_total',
        type: 'counter',
        help: 'Entries written to the audit log.',
        samples: [...this.events].map(([event, value]) => ({ labels: { event }, value })),
      },
    ];
  }

  private count({ event, tool = '', outcome = '', durationMs = 0 }: AuditEntry): void {
    countIn(this.events, event);
    if (event !== 'call') return;
    // Unknown tool names share one label, because a client can send any name and each would add a permanent series.
    const name = this.deps.catalog.named(tool)?.tool.name ?? 'unknown';
    const tally = this.tools.get(name) ?? { outcomes: new Map(), buckets: new Map(), seconds: 0 };
    const seconds = durationMs / 1000;
    countIn(tally.outcomes, outcome);
    countIn(
      tally.buckets,
      BUCKET_SECONDS.find((bound) => seconds <= bound),
    );
    tally.seconds += seconds;
    this.tools.set(name, tally);
  }
}
