const JKS_MAGIC = 0xfeedfeed;
const JKS_VERSION = 2;
const TRUSTED_CERTIFICATE = 2;
/** Java's usual password for a trust store, and the fixed words that the format adds to it. */
const PASSWORD = 'changeit';
const DIGEST_SALT = 'Mighty Aphrodite';

/** Java reads neither the proxy's variables nor a PEM file. */
export function javaOptions(proxyPort: number | undefined, trustStore: string | undefined): string {
  const proxy = [
    ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${proxyPort}`),
    // Maven 3.9 and 4 ignore those properties unless told otherwise.
    '-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true',
  ];
  return [...(proxyPort ? proxy : []), ...(trustStore ? [`-Djavax.net.ssl.trustStore="${trustStore}"`] : [])].join(' ');
}

/** In the JKS format, which every Java reads. It is written here because `keytool` may be installed only later. */
export async function javaTrustStore(certificates: Buffer[]): Promise<Buffer> {
  const entries = certificates.flatMap((der, index) => [
    uint32(TRUSTED_CERTIFICATE),
    shortText(`authority-${index}`),
    // The entry's date.
    Buffer.alloc(8),
    shortText('X.509'),
    uint32(der.length),
    der,
  ]);
  const content = Buffer.concat([uint32(JKS_MAGIC), uint32(JKS_VERSION), uint32(certificates.length), ...entries]);
  const digest = (await import('node:crypto'))
    .createHash('sha1')
    .update(Buffer.from(PASSWORD, 'utf16le').swap16())
    .update(DIGEST_SALT)
    .update(content);
  return Buffer.concat([content, digest.digest()]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function shortText(text: string): Buffer {
  return Buffer.concat([Buffer.of(0, text.length), Buffer.from(text)]);
}
