export { type Connection, readReply } from '../../../client/connection.ts';
