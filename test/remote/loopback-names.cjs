// Preloaded into a laptop's Node, so that every name leads to the test's own Caddy.
const dns = require('node:dns');

const { lookup } = dns;
dns.lookup = (_name, ...rest) => lookup('127.0.0.1', ...rest);
