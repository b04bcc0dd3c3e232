import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const KEY_FILE = 'secret.key';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts values for the database, with a key kept beside it, so that a copy of the database alone gives none away. */
export class Vault {
  private readonly key: Buffer;

  constructor(dataDir: string) {
    const file = join(dataDir, KEY_FILE);
    if (!existsSync(file)) {
      writeFileSync(`${file}.new`, randomBytes(32), { mode: 0o600, flush: true });
      renameSync(`${file}.new`, file);
    }
    this.key = readFileSync(file);
  }

  /** `purpose` names the record, so that a value copied to another record cannot be decrypted. */
  seal(purpose: string, text: string): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.key, nonce).setAAD(Buffer.from(purpose));
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  }

  open(purpose: string, sealed: Buffer): string {
    const decipher = createDecipheriv('aes-256-gcm', this.key, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(purpose)).setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  }
}
