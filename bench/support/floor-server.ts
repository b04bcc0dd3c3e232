// The floor for a call over HTTP: a Fastify route that parses the request and answers with a constant.
import Fastify from 'fastify';

const app = Fastify();
app.post<{ Body: { id?: number } }>('/mcp', async ({ body }) => ({
  jsonrpc: '2.0',
  id: body.id,
  result: { content: [] },
}));
console.log(await app.listen({ port: 0, host: '127.0.0.1' }));
