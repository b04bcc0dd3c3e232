import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { alike, type Peer, peersFromNpm, SMALL_FILE, SMALL_TEXT } from './peers.ts';
import { type RunningBerth, withBerth } from './support/berth.ts';
import type { CallTool, ForeignTool } from './support/client.ts';
import { startBareRoute } from './support/floors.ts';
import { ms, type Row, times } from './support/report.ts';
import { withSpawner } from './support/spawner.ts';
import { interleave, type Work } from './support/timing.ts';

const CLIENTS = 32;
const BURST_MS = 2000;
const BURSTS = 3;
/** V8 needs some thousand calls to compile a server. */
const WARM_UP_BURSTS = 2;
/** The most that Berth may take of the rival's time. */
const READ_GOAL = 0.25;
const COMMAND_GOAL = 0.4;

export interface CallOptions {
  /** A server given by URL, against which the goals are set. */
  rival?: Peer;
  npmPeers: boolean;
}

type Figures = Record<string, number>;

/** The cost of one call, and how many go through at once. */
export function measureCalls({ rival, npmPeers }: CallOptions): Promise<Row[]> {
  return withBerth({}, async (berth) => {
    const peerFolder = join(berth.server.dir, 'peers');
    mkdirSync(peerFolder);
    for (const folder of [berth.files, peerFolder]) writeFileSync(join(folder, SMALL_FILE), SMALL_TEXT);
    const bare = await startBareRoute();
    const peers = npmPeers ? await peersFromNpm(peerFolder) : [];
    const servers = [alike('Berth', berth.call), ...peers, ...(rival ? [rival] : [])];
    const reads = { 'bare Fastify': () => bare.call('none'), ...worksOf(servers, 'read') };
    try {
      const cold = await interleave(reads, { rounds: 4, runs: 50, warmUp: 0 });
      const rates = await callsASecond(reads);
      const warm = await interleave(reads, { rounds: 30, runs: 50 });
      const official = await officialClientRow(berth);
      const commands = await commandTimes(servers, bare.call);
      return [
        timeRow('small read', warm),
        ...against(rival, 'small read', warm, READ_GOAL),
        timeRow('small read, just after the start', cold),
        official,
        throughputRow(rates),
        timeRow('`true`', commands),
        ...against(rival, '`true`', commands, COMMAND_GOAL),
      ];
    } finally {
      for (const each of [bare, ...peers]) each.stop?.();
    }
  });
}

function worksOf(servers: Peer[], job: 'read' | 'command'): Record<string, Work> {
  return Object.fromEntries(servers.flatMap((server) => (server[job] ? [[server.name, server[job]]] : [])));
}

function commandTimes(servers: Peer[], bare: CallTool<ForeignTool>): Promise<Figures> {
  return withSpawner((spawn) => {
    const contenders = {
      'direct spawn': () => spawn('/bin/bash', ['-c', 'true']),
      'bare Fastify that spawns': () => bare('none', { isCommand: true }),
      ...worksOf(servers, 'command'),
    };
    return interleave(contenders, { rounds: 30, runs: 20, warmUp: 15 });
  });
}

async function callsASecond(contenders: Record<string, Work>): Promise<Figures> {
  const rates: Figures = {};
  for (let burst = -WARM_UP_BURSTS; burst < BURSTS; burst++) {
    for (const [name, work] of Object.entries(contenders)) {
      const start = performance.now();
      let calls = 0;
      const client = async (): Promise<void> => {
        for (; performance.now() - start < BURST_MS; calls++) await work();
      };
      await Promise.all(Array.from({ length: CLIENTS }, client));
      if (burst >= 0) rates[name] = (rates[name] ?? 0) + (calls * 1000) / (performance.now() - start) / BURSTS;
    }
  }
  return rates;
}

function besides({ Berth: _own, ...others }: Figures, format: (value: number) => string): string {
  return Object.entries(others)
    .map(([name, value]) => `${name} ${format(value)}`)
    .join('; ');
}

const figureOf = (figures: Figures, name: string): number => figures[name] ?? Number.NaN;

function against(rival: Peer | undefined, work: string, figures: Figures, goal: number): Row[] {
  if (!rival) return [];
  const ratio = figureOf(figures, 'Berth') / figureOf(figures, rival.name);
  return [
    { work: `${work}, against ${rival.name}`, figure: times(ratio), goal: `≤ ${times(goal)}`, met: ratio <= goal },
  ];
}

function timeRow(work: string, figures: Figures): Row {
  return { work, figure: ms(figureOf(figures, 'Berth')), beside: besides(figures, ms) };
}

function throughputRow(figures: Figures): Row {
  const rate = (value: number): string => `${value.toFixed(0)}/s`;
  return {
    work: `small reads from ${CLIENTS} clients`,
    figure: rate(figureOf(figures, 'Berth')),
    beside: besides(figures, rate),
  };
}

async function officialClientRow({ server }: RunningBerth): Promise<Row> {
  const client = new Client({ name: 'berth-bench', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${server.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }));
  const read: Work = () => client.callTool({ name: 'read_text_file', arguments: { path: SMALL_FILE } });
  const figures = await interleave({ read }, { rounds: 700, warmUp: 700 });
  await client.close();
  return { work: "small read, with the official client's own time", figure: ms(figures.read) };
}
