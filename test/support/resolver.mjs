// Loaded into the server under test in place of DNS, so that whatever a workspace asks for stays on this machine.
import dns from 'node:dns/promises';
import { appendFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const systemLookup = dns.lookup;
dns.lookup = async (host, options) => {
  if (host === 'localhost' || host === '127.0.0.1') return systemLookup(host, options);
  appendFileSync('lookups.log', `${host}\n`);
  if (host.endsWith('.test')) return [{ address: '127.0.0.1', family: 4 }];
  throw Object.assign(new Error(`${host} is unknown`), { code: 'ENOTFOUND' });
};
syncBuiltinESMExports();
