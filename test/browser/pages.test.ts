import { join } from 'node:path';
import sharp from 'sharp';
import { beforeAll, expect } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { addPerson } from '../support/people.ts';
import { needs } from '../support/programs.ts';
import { openPage, PORT, startSite } from './support.ts';

const berth = useBerth({ env: { BERTH_NETWORK: 'none' } });
const test = needs('chromium');
beforeAll(() => startSite(berth));

test('a form is filled and sent, each step giving the page as it then is', async () => {
  const page = await openPage(berth.agent);
  expect(page.opened.data).toMatchObject({ title: 'Shop', consoleErrors: [], notes: [] });
  expect(page.opened.text).toContain('Plain words on the page.');
  await page.act('type', { ref: page.ref('Name'), text: 'da' });
  await page.act('fill', {
    fields: [
      { ref: page.ref('Note'), text: 'é' },
      { ref: page.ref('Gift'), text: true },
    ],
  });
  await page.act('select', { ref: page.ref('Size'), value: 'Large' });
  expect((await page.act('click', { ref: page.ref('Send') })).snapshot).toContain(
    'Got who=Ada&note=%C3%A9&size=l&gift=on',
  );
  await page.act('type', { ref: page.ref('Name'), text: 'Ben', clear: true });
  expect((await page.act('press', { key: 'enter' })).snapshot).toContain('Got who=Ben&');
  expect((await page.act('hover', { ref: page.ref('Hover') })).snapshot).toContain('Hovered');
  await page.act('click', { ref: page.ref('Later') });
  expect((await page.act('wait', { text: 'Arrived late' })).snapshot).toContain('Arrived late');
});

test('a step reports new console errors once, and a mistake says what was wrong', async () => {
  const page = await openPage(berth.agent);
  const ref = page.ref('Break');
  expect((await page.act('click', { ref })).consoleErrors).toEqual([expect.stringContaining('Clicked wrongly')]);
  expect((await page.call('browser_snapshot')).data.consoleErrors).toEqual([]);
  expect((await page.fail('click', { ref })).code).toBe('E_STALE_REF');
  expect((await page.fail('click', { ref: '#send' })).message).toContain('not a selector');
  expect((await page.fail('click')).message).toContain('needs "ref"');
  expect((await page.fail('select', { ref: page.ref('Size'), value: 'Huge' })).message).toContain('Small, Large');
  expect((await page.fail('click', { ref: page.ref('Locked'), timeout_ms: 3000 })).text).toMatch(
    /^E_TIMEOUT.*not enabled/,
  );
  expect((await page.fail('navigate', { url: 'file:///workspace/site.mjs' })).message).toContain('http and https');
});

test('links, tabs, back and reload', async () => {
  const page = await openPage(berth.agent);
  expect((await page.act('back')).notes).toEqual(['There is no earlier page.']);
  expect((await page.act('click', { ref: page.ref('Second') })).snapshot).toContain('Second page');
  expect((await page.act('back')).title).toBe('Shop');
  await page.act('click', { ref: page.ref('Tab') });
  await expect.poll(async () => (await page.call('browser_snapshot')).text).toContain('Second page');
  expect((await page.act('back')).title).toBe('Shop');
  await page.value('window.mark = 1');
  await page.act('reload');
  expect(await page.value('window.mark')).toBeNull();
  expect((await page.act('navigate', { url: '/nowhere' })).notes).toEqual(['The page came with HTTP 404.']);
});

test('errors thrown while a page loads are in the console log, and its requests in the network log', async () => {
  const page = await openPage(berth.agent, '/faulty');
  expect(page.opened.text).toMatch(/missingFunction is not defined.*Still here/s);
  // Chromium fetches scripts ahead of the parser, so the missing one is reported at no fixed place.
  const first = await page.call('browser_console', { limit: 1 });
  expect(first.data).toMatchObject({ events: [expect.anything()], cursor: 1, truncated: true });
  const rest = await page.call('browser_console', { cursor: 1 });
  const { data, text } = await page.call('browser_console', { cursor: 0 });
  expect([...first.data.events, ...rest.data.events]).toEqual(data.events);
  expect(data.events).toContainEqual(expect.objectContaining({ type: 'log', text: 'Starting' }));
  for (const error of ['missingFunction', 'Nobody caught this', 'gone.js']) expect(text).toContain(error);
  expect((await page.call('browser_network')).text).toContain(`404 GET http://localhost:${PORT}/gone.js`);

  await page.value("for (let line = 0; line < 1100; line++) console.log('x'.repeat(100))");
  const flood = await page.call('browser_console', { limit: 1000 });
  expect([flood.data.dropped > 0, flood.data.truncated, flood.text.length < 30_000]).toEqual([true, true, true]);
});

test('alert() hangs nothing, and a question waits for its answer', async () => {
  const page = await openPage(berth.agent);
  expect(await page.act('click', { ref: page.ref('Alert') })).toMatchObject({
    snapshot: expect.stringContaining('After the alert'),
    notes: ['The page showed an alert: "Saved"'],
  });
  expect((await page.act('click', { ref: page.ref('Ask') })).notes.join()).toContain('confirm dialog: "Sure?"');
  expect((await page.fail('reload')).code).toBe('E_CONFLICT');
  expect((await page.act('dialog', { value: 'dismiss' })).notes.join()).toContain('prompt dialog: "Name?"');
  expect((await page.act('dialog', { text: 'Ada' })).snapshot).toContain('false Ada');
  expect((await page.act('navigate', { url: '/asking' })).notes.join()).toContain('At load?');
  expect((await page.act('dialog')).snapshot).toContain('true');
});

test('a long page is cut, and offset reads on with no gap', async () => {
  const page = await openPage(berth.agent, '/long');
  let { data } = page.opened;
  expect([data.truncated, page.opened.text.length < 30_000]).toEqual([true, true]);
  let whole = data.snapshot;
  while (data.truncated) {
    ({ data } = await page.call('browser_snapshot', { offset: /offset: (\d+)/.exec(data.notes.join())![1] }));
    whole += data.snapshot;
  }
  expect(whole.match(/Row \d+ of the list/g)).toHaveLength(2000);
});

test('a very tall page gives images that a model accepts', async () => {
  const page = await openPage(berth.agent, '/tall');
  expect((await page.call('browser_screenshot')).data.images).toEqual([{ width: 1280, height: 800 }]);
  await page.act('scroll', { dy: 5000 });
  await expect.poll(() => page.value('scrollY')).toBe(5000);
  const { images, text } = await page.call('browser_screenshot', { full_page: true });
  expect(text).toContain('pixels 5000 to 9704 of 60000');
  expect(images).toHaveLength(3);
  for (const { data } of images) {
    expect(await sharp(Buffer.from(data, 'base64')).metadata()).toMatchObject({ width: 1280, height: 1568 });
    expect(data.length).toBeLessThanOrEqual(1_000_000);
  }
});

test('capture_screenshot gives the image and its file, and leaves no session', async () => {
  const shot = await berth.call('capture_screenshot', {
    port: PORT,
    output_path: 'out/a.png',
    width: 390,
    height: 700,
  });
  expect([shot.data.path, shot.images[0]?.mimeType]).toEqual(['out/a.png', 'image/png']);
  expect(await sharp(join(berth.files, 'out/a.png')).metadata()).toMatchObject({ width: 390, height: 700 });
  const { data } = await berth.call('capture_screenshot', { port: PORT, path: '/asking' });
  expect(data.path).toMatch(/^\.screenshots\/3000-\w+\.png$/);
  expect(berth.read('.screenshots/.gitignore')).toBe('*\n');
  expect((await berth.fail('capture_screenshot', { port: PORT, output_path: '../a.png' })).code).toBe(
    'E_OUTSIDE_WORKSPACE',
  );
  expect((await berth.call('browser_status')).data.sessions).toEqual([]);
});

test('a script may be an expression, a function or a body', async () => {
  const page = await openPage(berth.agent);
  const scripts = [
    '1 + 1;',
    '() => 2',
    'const a = 2; a',
    'const b = await 2; return b // two',
    'await Promise.resolve(2)',
  ];
  for (const script of scripts) expect(await page.value(script)).toBe(2);
  expect(await page.value('{ title: document.title }')).toEqual({ title: 'Shop' });
  expect((await page.call('browser_eval', { script: "'x'.repeat(1e6)" })).data.truncated).toBe(true);
  await expect(page.value('nothing.here')).rejects.toThrow('nothing is not defined');
});

test("a workspace's file is uploaded, through an input or its button", async () => {
  berth.write({ 'a.txt': 'one', 'b.txt': 'two' });
  const page = await openPage(berth.agent);
  expect((await page.call('browser_upload', { ref: page.ref('File'), path: 'a.txt' })).text).toContain(
    'a.txt holds one',
  );
  expect((await page.call('browser_upload', { ref: page.ref('Pick'), path: 'b.txt' })).text).toContain(
    'b.txt holds two',
  );
  const outside = { session_id: page.session_id, ref: page.ref('File'), path: '../outside.txt' };
  expect((await berth.fail('browser_upload', outside)).code).toBe('E_OUTSIDE_WORKSPACE');
});

test("two agents get two browsers, and another member's id reaches nothing", async () => {
  const ada = await addPerson(berth, 'ada');
  const [mine, hers] = await Promise.all([openPage(berth.agent), openPage(ada.agent)]);
  await mine.value("localStorage.who = 'me'; document.cookie = 'who=me'");
  expect(await hers.value('[localStorage.length, document.cookie]')).toEqual([0, '']);
  expect((await ada.agent.call('browser_status')).data.sessions).toMatchObject([{ sessionId: hers.session_id }]);
  const calls = {
    browser_snapshot: {},
    browser_console: {},
    browser_network: {},
    browser_screenshot: {},
    browser_close: {},
    browser_eval: { script: '1' },
    browser_interact: { action: 'reload' },
    browser_upload: { ref: 'e1', path: 'site.mjs' },
  };
  for (const [tool, args] of Object.entries(calls)) {
    expect((await ada.agent.fail(tool, { session_id: mine.session_id, ...args })).code).toBe('E_NOT_FOUND');
  }
});

test('a page that a script hangs can still be closed', async () => {
  const page = await openPage(berth.agent);
  const hung = berth.fail('browser_eval', { session_id: page.session_id, script: "console.log('Looping'); for (;;);" });
  await expect.poll(async () => (await page.call('browser_console')).text).toContain('Looping');
  await page.call('browser_close');
  expect((await hung).message).toContain('closed');
});

test('a page that cannot be opened says why, and leaves no session', async () => {
  expect((await berth.fail('browser_open', { port: 3999 })).message).toContain(`Open ports: ${PORT}`);
  expect((await berth.fail('browser_open', {})).message).toContain('either port');
  expect((await berth.fail('browser_open', { url: 'localhost:3999' })).text).toMatch(/^E_UPSTREAM.*CONNECTION_REFUSED/);
  expect((await berth.call('browser_status')).data.sessions).toEqual([]);
});
