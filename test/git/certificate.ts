import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TEST_RESOLVER } from '../support/loopback.ts';
import type { ServerOptions } from '../support/server.ts';

/** A certificate for every `*.forge.test`, signed by itself. */
export function makeCertificate(dir: string) {
  const [keyFile, certFile] = [join(dir, 'key.pem'), join(dir, 'cert.pem')];
  const options = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=forge.test'.split(' ');
  const names = ['-addext', 'subjectAltName=DNS:*.forge.test'];
  execFileSync('openssl', ['req', ...options, ...names, '-keyout', keyFile, '-out', certFile], { stdio: 'pipe' });
  return { keyFile, certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) };
}

/** Has a server that is not yet started trust that certificate, and reach those hosts on loopback. */
export function trustForges({ env }: Required<Pick<ServerOptions, 'env'>>, certFile: string) {
  Object.assign(env, TEST_RESOLVER, { BERTH_CA_FILE: certFile, BERTH_NETWORK_PRIVATE_HOSTS: '*.forge.test' });
}
