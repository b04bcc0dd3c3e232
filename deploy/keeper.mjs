// Removes the workspaces' containers when the Compose project goes down. The server cannot: it gets the same SIGTERM
// for a restart or an upgrade, which running processes are to survive.
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

const project = process.env.PROJECT;

function ask(method, path) {
  return new Promise((resolve, reject) => {
    const answered = async (reply) => {
      const body = await text(reply);
      if (reply.statusCode < 300 || reply.statusCode === 404) resolve(body);
      else reject(new Error(`${method} ${path}: ${body}`));
    };
    request({ socketPath: '/var/run/docker.sock', method, path }, answered).on('error', reject).end();
  });
}

async function list(path, ...label) {
  return JSON.parse(await ask('GET', `${path}?all=true&filters=${encodeURIComponent(JSON.stringify({ label }))}`));
}

async function removeAll(kind, path) {
  const found = await list(path, `berth.compose-project=${project}`);
  const removals = await Promise.allSettled(found.map(({ Id }) => ask('DELETE', `/${kind}/${Id}?force=true&v=true`)));
  const failures = removals.filter(({ status }) => status === 'rejected');
  for (const { reason } of failures) console.error(reason.message);
  console.log(`Removed ${found.length - failures.length} of ${found.length} workspace ${kind}.`);
}

process.once('SIGTERM', async () => {
  // Compose creates a service's next container before it stops the last, so a second keeper means an upgrade.
  const own = [`com.docker.compose.project=${project}`, 'com.docker.compose.service=keeper'];
  if ((await list('/containers/json', ...own, 'com.docker.compose.oneoff=False')).length <= 1) {
    await removeAll('containers', '/containers/json');
    await removeAll('networks', '/networks');
  }
  process.exit(0);
});

setInterval(() => {}, 2 ** 30);
