import { once } from 'node:events';
import { createServer } from 'node:net';

/** How many processes in the workspace have exactly this command line. */
export async function countProcesses(berth, commandLine) {
  const all = await berth.sh(String.raw`for f in /proc/[0-9]*/cmdline; do tr '\0' ' ' < $f; echo; done 2>/dev/null`);
  return all.split('\n').filter((line) => line.trim() === commandLine).length;
}

export async function listenOnLoopback() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, port: server.address().port };
}

export async function freePort() {
  const { server, port } = await listenOnLoopback();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
