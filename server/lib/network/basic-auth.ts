/** The `user:password` in a Basic header, byte for byte. */
export function decodeBasic(header: string): string | undefined {
  const encoded = /^basic\s+(\S+)\s*$/i.exec(header)?.[1];
  return encoded && Buffer.from(encoded, 'base64').toString('latin1');
}

export function encodeBasic(login: string): string {
  return `Basic ${Buffer.from(login, 'latin1').toString('base64')}`;
}
