import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { fenceProblem } from '../../server/runtimes/kubernetes/in-pod/fence.ts';

/** Nothing listens on port 1, so it stands for one that the network blocks. */
const BLOCKED = 1;

async function listening() {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

const problem = (ports: { open: number; egress: number; ingress: number }, patienceMs = 0) =>
  fenceProblem(['127.0.0.1'], ['egress', 'ingress'], { ports, patienceMs });

test('the fence holds when the allowed port answers and the forbidden ones do not', async () => {
  expect(await problem({ open: (await listening()).port, egress: BLOCKED, ingress: BLOCKED })).toBeUndefined();
});

test.each(['egress', 'ingress'])('a gap in the %s policy alone is found', async (direction) => {
  const { port } = await listening();
  const ports = { open: port, egress: BLOCKED, ingress: BLOCKED, [direction]: port };
  expect(await problem(ports)).toBe(`a connection that the ${direction} policy forbids went through`);
});

test('silence proves nothing without a witness', async () => {
  expect(await problem({ open: BLOCKED, egress: BLOCKED, ingress: BLOCKED })).toContain('no witness');
  expect(await fenceProblem([], ['egress'], { patienceMs: 0 })).toContain('no witness');
});

test('a policy that is applied late is waited for', async () => {
  const [open, late] = [await listening(), await listening()];
  late.server.once('connection', () => late.server.close());
  expect(await problem({ open: open.port, egress: late.port, ingress: BLOCKED }, 60_000)).toBeUndefined();
});
