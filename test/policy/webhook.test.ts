import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ownBerth } from '../support/berth.ts';
import { ask, finished, SHORT_WAIT } from './support.ts';

/** A careful Berth, and a stand-in that answers with `statuses` and then with 200. */
async function withWebhook(env: object, statuses: number[] = []) {
  const messages: { headers: IncomingHttpHeaders; body: string }[] = [];
  const receiver = createServer(async (request, response) => {
    const body = await text(request);
    response.statusCode = statuses.shift() ?? 200;
    if (response.statusCode === 200) messages.push({ headers: request.headers, body });
    response.end();
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void receiver.close());
  const BERTH_WEBHOOK_URL = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/topic`;
  const berth = await ownBerth({ env: { ...SHORT_WAIT, BERTH_POLICY: 'careful', BERTH_WEBHOOK_URL, ...env } }).open();
  return { berth, messages };
}

test("Slack gets the link, after a failure too, and the agent's text stays text without its credentials", async () => {
  const { berth, messages } = await withWebhook({}, [503]);
  const { approval } = await ask(berth, 'run_terminal_command', { command: 'TOKEN=hunter2 echo "<!channel> ```"' });
  await expect.poll(() => messages).toHaveLength(1);
  const message = JSON.parse(messages[0]!.body).text;
  expect(message).toContain(`<${approval.url}|`);
  expect(message).toContain('&lt;!channel&gt;');
  expect(message).not.toContain('hunter2');
  expect(message.match(/```/g)).toHaveLength(2);
});

test('ntfy gets plain text with the link to tap, and a flood of notices crowds out no approval', async () => {
  const { berth, messages } = await withWebhook({ BERTH_WEBHOOK_FORMAT: 'ntfy', BERTH_WEBHOOK_TOKEN: 'tk_1' });
  for (let index = 0; index < 35; index++) await finished(berth.agent, 'create_directory', { path: `café${index}` });
  await expect.poll(() => messages).toHaveLength(30);
  expect(messages.map(({ body }) => body).join()).toContain('runs create_directory in default\n\ncafé0');
  const { approval } = await ask(berth, 'delete_path', { path: 'café0' });
  await expect.poll(() => messages).toHaveLength(31);
  expect(messages[30]).toMatchObject({
    headers: { click: approval.url, authorization: 'Bearer tk_1' },
    body: expect.stringContaining('5 earlier messages were skipped'),
  });
});
