import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { certificatesIn } from '../../protocol/pem.ts';
import type { Variables } from '../environment.ts';
import { install } from './files.ts';
import { javaTrustStore } from './java.ts';

/** Each of these replaces a program's own list of authorities. Go, Ruby and Python read the first. */
const BUNDLE_VARIABLES = [
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'REQUESTS_CA_BUNDLE',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
  'AWS_CA_BUNDLE',
];
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];

/** Has programs trust `authorities`, besides all that the image trusts. */
export async function installTrust(
  folder: string,
  authorities: string,
): Promise<{ variables: Variables; javaStore: string }> {
  const named = [...SYSTEM_BUNDLES, ...BUNDLE_VARIABLES.map((name) => process.env[name])];
  const system = (await textOf(named)).trim() || (await import('node:tls')).rootCertificates.join('\n');
  const all = distinct(`${authorities}\n${system}`);
  const bundle = install(join(folder, 'ca-bundle.pem'), asPem(all));
  const forNode = distinct(`${authorities}\n${await textOf([process.env.NODE_EXTRA_CA_CERTS])}`);
  return {
    variables: {
      ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
      NODE_EXTRA_CA_CERTS: install(join(folder, 'ca-extra.pem'), asPem(forNode)),
    },
    javaStore: install(join(folder, 'ca-bundle.jks'), await javaTrustStore(all)),
  };
}

async function textOf(files: (string | undefined)[]): Promise<string> {
  const texts = [...new Set(files)].map((file) => file && readFile(file, 'utf8').catch(() => ''));
  return (await Promise.all(texts)).join('\n');
}

function distinct(pem: string): Buffer[] {
  return [...new Map(certificatesIn(pem).map((der) => [der.toString('latin1'), der])).values()];
}

function asPem(certificates: Buffer[]): string {
  const lines = (der: Buffer): string => der.toString('base64').replace(/.{1,64}/g, '$&\n');
  return certificates.map((der) => `-----BEGIN CERTIFICATE-----\n${lines(der)}-----END CERTIFICATE-----\n`).join('');
}
