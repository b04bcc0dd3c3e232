import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

/**
 * A cluster accepts a NetworkPolicy even where nothing enforces it. So each new pod tries three ports of a witness, a
 * pod of the chart's, before anything of an agent's runs in it. The chart's policies hold these numbers too.
 */
const WITNESS_PORTS = {
  /** Both sides allow it. It shows that the witness is there, so that silence on the others means something. */
  open: 7001,
  /** Only the workspace's own policy forbids it. */
  egress: 7002,
  /** Only the witness's policy forbids it. */
  ingress: 7003,
};

export type Direction = 'egress' | 'ingress';

/** Some network plugins take seconds to apply policies to a new pod. */
const PATIENCE_MS = 20_000;
const ROUND_MS = 2000;
/** A forbidden connection gets this long, and four times what the allowed one took. */
const SILENCE_MS = 300;

export function serveAsWitness(): void {
  for (const port of Object.values(WITNESS_PORTS)) createServer((socket) => socket.destroy()).listen(port);
}

async function connects(host: string, port: number, withinMs: number): Promise<boolean> {
  const socket = connect({ host, port });
  // The timer yields once more, so that a connection that a busy process has not yet noticed still counts.
  const late = delay(withinMs, undefined, { ref: false }).then(() => delay(1, false));
  const answer = once(socket, 'connect').then(
    () => true,
    () => false,
  );
  return Promise.race([answer, late]).finally(() => socket.destroy());
}

/** The directions that a witness shows to be open, or nothing if it cannot be reached. */
async function gapsSeenBy(
  host: string,
  directions: Direction[],
  ports = WITNESS_PORTS,
): Promise<Direction[] | undefined> {
  const startedAt = performance.now();
  if (!(await connects(host, ports.open, ROUND_MS))) return undefined;
  const silenceMs = SILENCE_MS + 4 * (performance.now() - startedAt);
  const reached = await Promise.all(directions.map((direction) => connects(host, ports[direction], silenceMs)));
  if (reached.includes(true)) return directions.filter((_direction, index) => reached[index]);
  // A witness that ended just now is silent too.
  return (await connects(host, ports.open, ROUND_MS)) ? [] : undefined;
}

/** What is wrong with the fence, or nothing once it is seen to hold. */
export async function fenceProblem(
  witnesses: string[],
  directions: Direction[],
  { patienceMs = PATIENCE_MS, ports = WITNESS_PORTS } = {},
): Promise<string | undefined> {
  const deadline = performance.now() + patienceMs;
  let problem = 'no witness could be reached on its open port, so nothing shows that the policies are enforced';
  do {
    for (const witness of witnesses) {
      const gaps = await gapsSeenBy(witness, directions, ports);
      if (!gaps) continue;
      if (gaps.length === 0) return undefined;
      problem = `a connection that the ${gaps.join(' and ')} policy forbids went through`;
      break;
    }
    await delay(SILENCE_MS);
  } while (performance.now() < deadline);
  return problem;
}
