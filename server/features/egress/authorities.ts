import { X509Certificate } from 'node:crypto';
import { certificatesIn } from '../../../sandbox-image/protocol/pem.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { withHome } from '../../lib/paths.ts';
import { readSettingsFile } from '../../lib/settings/text-file.ts';

/** Only the certificates of `BERTH_CA_FILE`, because a key beside them must not reach a workspace. */
export function readAuthorities(file: string | undefined): string {
  if (!file) return '';
  const text = readSettingsFile(withHome(file));
  if (text === undefined) throw new OperatorError(`BERTH_CA_FILE: there is no file ${file}.`);
  const found = certificatesIn(text);
  const expected = text.split('BEGIN CERTIFICATE').length - 1;
  try {
    if (found.length > 0 && found.length === expected)
      return found.map((der) => new X509Certificate(der).toString()).join('');
  } catch {
    // Reported below.
  }
  throw new OperatorError(
    `BERTH_CA_FILE: ${file} must hold whole certificates in PEM form, each starting with -----BEGIN CERTIFICATE-----.`,
  );
}
