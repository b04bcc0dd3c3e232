import { createPrivateKey, generateKeyPairSync, type KeyObject, randomBytes, sign } from 'node:crypto';

// OpenSSH's formats for Ed25519 keys, from its PROTOCOL.key and PROTOCOL.certkeys. They are only ever written.
const KEY_TYPE = 'ssh-ed25519';
const CERTIFICATE_TYPE = 'ssh-ed25519-cert-v01@openssh.com';
const HOST_CERTIFICATE = 2;
const BLOCK_BYTES = 8;

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Each with its length in front. */
function strings(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(Buffer.byteLength(value)), Buffer.from(value)]));
}

export class SshKey {
  private readonly publicBytes: Buffer;

  private constructor(private readonly key: KeyObject) {
    this.publicBytes = Buffer.from(key.export({ format: 'jwk' }).x as string, 'base64url');
  }

  static generate(): SshKey {
    // Read back from its encoding, because exporting a freshly generated key as a JWK can deadlock Node.
    const { privateKey } = generateKeyPairSync('ed25519', {
      privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
      publicKeyEncoding: { type: 'spki', format: 'pem' },
    });
    return SshKey.fromPem(privateKey);
  }

  static fromPem(pem: string): SshKey {
    return new SshKey(createPrivateKey(pem));
  }

  get pem(): string {
    return String(this.key.export({ type: 'pkcs8', format: 'pem' }));
  }

  /** As in `authorized_keys` and `known_hosts`. */
  get publicLine(): string {
    return `${KEY_TYPE} ${this.publicBlob.toString('base64')}`;
  }

  /** Without a passphrase. */
  get privateFile(): string {
    const seed = Buffer.from(this.key.export({ format: 'jwk' }).d as string, 'base64url');
    const check = randomBytes(4);
    const fields = Buffer.concat([check, check, this.publicBlob, strings(Buffer.concat([seed, this.publicBytes]), '')]);
    const padding = Array.from({ length: -fields.length & (BLOCK_BYTES - 1) }, (_, index) => index + 1);
    const body = Buffer.concat([
      Buffer.from('openssh-key-v1\0'),
      strings('none', 'none', ''),
      uint32(1),
      strings(this.publicBlob, Buffer.concat([fields, Buffer.from(padding)])),
    ]);
    const lines = body.toString('base64').match(/.{1,70}/g) ?? [];
    const label = 'OPENSSH PRIVATE KEY';
    return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`, ''].join('\n');
  }

  /** Vouches that `host` is the key of this hostname, between two times in seconds. */
  certify(host: SshKey, hostname: string, from: number, until: number): string {
    const signed = Buffer.concat([
      strings(CERTIFICATE_TYPE, randomBytes(32), host.publicBytes),
      Buffer.alloc(8),
      uint32(HOST_CERTIFICATE),
      strings(hostname, strings(hostname)),
      ...[from, until].flatMap((time) => [uint32(0), uint32(time)]),
      strings('', '', '', this.publicBlob),
    ]);
    const signature = strings(KEY_TYPE, sign(null, signed, this.key));
    return `${CERTIFICATE_TYPE} ${Buffer.concat([signed, strings(signature)]).toString('base64')}`;
  }

  private get publicBlob(): Buffer {
    return strings(KEY_TYPE, this.publicBytes);
  }
}
