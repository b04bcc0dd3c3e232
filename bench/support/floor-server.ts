// The floor for a call over HTTP: a Fastify route that parses the request and answers with a constant, after
// running `true` if it is asked to.
import Fastify from 'fastify';
import { run } from './floors.ts';

const app = Fastify();
app.post<{ Body: { id?: number; params?: { arguments?: { isCommand?: true } } } }>('/mcp', async ({ body }) => {
  if (body.params?.arguments?.isCommand) await run('/bin/bash', ['-c', 'true']);
  return { jsonrpc: '2.0', id: body.id, result: { content: [] } };
});
console.log(await app.listen({ port: 0, host: '127.0.0.1' }));
