import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [from = '', to = ''] = process.argv.slice(2);

// On the `local` runtime a link is a bare socket. This puts a process in it that can be killed, as Docker's relay can.
createServer((server) => pipeline(server, connect(to), server, () => {})).listen(from, () => console.log('listening'));
process.stdin.resume().on('end', () => process.exit());
