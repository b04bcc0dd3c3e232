import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

async function listen(server: Server, scheme: string) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `${scheme}://${host}`, close: () => server.close().closeAllConnections() };
}

export function serve(listener: RequestListener) {
  return listen(createServer(listener), 'http');
}

/** Its certificate is in `certificateFile`, for `NODE_EXTRA_CA_CERTS`. */
export async function serveSecurely(folder: string, listener: RequestListener) {
  const [keyFile, certificateFile] = [join(folder, 'key.pem'), join(folder, 'certificate.pem')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', certificateFile], { stdio: 'ignore' });
  const server = createSecureServer({ key: readFileSync(keyFile), cert: readFileSync(certificateFile) }, listener);
  return { ...(await listen(server, 'https')), certificateFile };
}
