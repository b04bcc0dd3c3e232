import { beforeAll, expect, test } from 'vitest';
import { Requests, type Route } from './requests.ts';
import { bearer, DELETED, ID_FIELD, MARK, PRIVATE, type Scene, SHARED } from './scene.ts';

// These lists are the exceptions: whatever is new has to refuse.
const OPEN_TO_ALL =
  /^(\*|\/(|health|console|client\.tgz|login(\/poll)?|sign-(in|out)(\/openid.*)?|invite\/:secret|\.well-known\/.*|oauth\/(authorize.*|token|revoke|register)|(ingress|previews)\/ask|(files|upload|triggers)\/:secret.*))$/;
const MCP = /^\/(mcp|sse|messages)\b/;
/** Changes to what is the caller's own, so long as they name nobody else. */
const SELF_SERVICE =
  /^\S+ \/(api\/(session.*|tokens|connect|(notion|git)\/connections(\/:name(\/check)?)?|notices\/(channel|test))|oauth\/consent\/:uid)$/;
const OPEN_TO_MEMBERS = ['POST /api/workspaces'];
/** Any other parameter in a path is taken for an id. */
const NOT_IDS = ['workspace', 'member', 'name', 'group', 'uid', 'secret'];
/** What stays a member's own in a shared workspace. Its processes, checkpoints, links and approvals are the team's. */
const PERSONAL = ['task', 'preview', 'browser', 'token'];

const REFUSED = [403, 404, 410];

export function testRoutes(scene: Scene, routes: (Route & { access: string })[]) {
  const { berth } = scene;
  const guarded = routes.filter(({ url }) => !OPEN_TO_ALL.test(url));
  const forPeople = guarded.filter(({ url }) => !MCP.test(url));
  const forAgents = guarded.filter(({ url }) => MCP.test(url));

  let requests: Requests;
  beforeAll(async () => {
    requests = new Requests(berth.url, await berth.rawApi('GET', '/api/openapi.json'));
  });

  /** Each way to point a route at these workspaces and ids, or at Ann. */
  function aims(route: Route, workspaces: string[], ids: string[]): Record<string, string>[] {
    const fields = requests.fieldsOf(route);
    const inPath = requests.inPath(route);
    const places = fields.filter((name) => name.endsWith('workspace'));
    const idFields = fields.filter((name) => (inPath.includes(name) ? !NOT_IDS.includes(name) : ID_FIELD.test(name)));
    const byPlace = places.length > 0 ? places.flatMap((name) => workspaces.map((each) => ({ [name]: each }))) : [{}];
    const byId = idFields.flatMap((name) => ids.map((id) => ({ [name]: id })));
    const who = fields.includes('member') ? { member: 'ann' } : {};
    return byPlace
      .flatMap((place) =>
        [...(idFields.some((name) => inPath.includes(name)) ? [] : [{}]), ...byId].map((id) => ({
          ...place,
          ...id,
          ...who,
        })),
      )
      .filter((aim) => Object.keys(aim).length > 0);
  }

  const namesAnId = (aim: object) => Object.keys(aim).some((name) => !name.endsWith('workspace') && name !== 'member');

  async function expectRefusal(route: Route, headers: object, aim: Record<string, string>, statuses: number[]) {
    const { status, text } = await requests.send(route, headers, aim);
    const attempt = `${route.name} ${JSON.stringify(aim)}`;
    if (!statuses.includes(status)) scene.faults.push(`${attempt} gave ${status} ${text.slice(0, 200)}`);
    scene.checkSilence(attempt, text);
  }

  /** At once, since the server slows each wrong token after the first few. */
  function expectAllRefused(some: Route[], headers: object, statuses: number[]) {
    const aim = { workspace: PRIVATE, id: scene.ids[PRIVATE]!.approval!, member: 'ann' };
    return Promise.all(some.map((route) => expectRefusal(route, headers, aim, statuses)));
  }

  test('are open to all only where they are meant to be', () => {
    expect(guarded.filter(({ access }) => access === 'public')).toEqual([]);
    expect([forPeople.length > 80, forAgents.length > 5]).toEqual([true, true]);
  });

  test('that are open give a stranger nothing for an id', async () => {
    for (const route of routes.filter(({ access }) => access === 'public')) {
      for (const id of requests.inPath(route).length > 0 ? scene.idsIn(PRIVATE) : ['']) {
        const { status, text } = await requests.send(route, { origin: berth.url }, { secret: id, uid: id });
        if (id && status < 400) scene.faults.push(`${route.name} took ${id}`);
        scene.checkSilence(`${route.name} ${id}`, text);
      }
    }
  });

  test('refuse a request with no token', () => expectAllRefused(guarded, {}, [401]));

  test('refuse whatever was revoked, has expired or belonged to a removed member', async () => {
    for (const headers of Object.values(scene.ended)) await expectAllRefused(guarded, headers, [401, 429]);
  });

  test("for people refuse an agent's token, even the owner's", () =>
    expectAllRefused(forPeople, bearer(berth.token), [401, 429]));

  test("for agents refuse the owner's sign-in and admin token", async () => {
    await expectAllRefused(forAgents, scene.owner.headers, [401]);
    await expectAllRefused(forAgents, bearer(scene.adminToken), [401, 429]);
  });

  test("refuse the owner's cookie from a preview's page, and for a change from no page", async () => {
    const { cookie } = scene.owner;
    await expectAllRefused(forPeople, { cookie, origin: berth.url.replace('127.0.0.1', 'app.localhost') }, [403]);
    await expectAllRefused(
      forPeople.filter((route) => requests.changes(route)),
      { cookie },
      [401],
    );
  });

  test('take no change from a read-only admin token', () =>
    expectAllRefused(
      forPeople.filter((route) => requests.changes(route)),
      bearer(scene.readOnlyAdminToken),
      [401, 429],
    ));

  test('take no change from a viewer, in a workspace that they see', async () => {
    for (const route of forPeople.filter((each) => requests.changes(each))) {
      const aimed = aims(route, [SHARED], scene.idsIn(SHARED)).filter(() => route.name !== 'POST /api/connect');
      if (aimed.length === 0 && !SELF_SERVICE.test(route.name)) aimed.push({});
      for (const aim of aimed) await expectRefusal(route, scene.viewer.headers, aim, REFUSED);
    }
  });

  test('take no change to the server from a member', async () => {
    const others = forPeople.filter(({ name }) => !SELF_SERVICE.test(name) && !OPEN_TO_MEMBERS.includes(name));
    for (const route of others.filter((each) => requests.changes(each) && !/:(workspace|id)/.test(each.url)))
      await expectRefusal(route, scene.outsider.headers, { member: 'ann' }, REFUSED);
  });

  test("refuse another member Ann's workspaces", async () => {
    for (const route of forPeople) {
      // A list that is narrowed to Ann may be empty.
      const narrows = !requests.changes(route) && requests.inPath(route).length === 0;
      for (const aim of aims(route, [PRIVATE, DELETED], scene.idsIn(PRIVATE)))
        await expectRefusal(
          route,
          scene.outsider.headers,
          aim,
          narrows && !aim.workspace ? [200, ...REFUSED] : REFUSED,
        );
    }
  });

  test("refuse another member Ann's ids, by way of a workspace that they do see", async () => {
    for (const route of forPeople) {
      for (const aim of aims(route, ['default'], scene.idsIn(PRIVATE)).filter(namesAnId))
        await expectRefusal(route, scene.outsider.headers, aim, REFUSED);
    }
  });

  test("refuse a teammate what is Ann's own in a shared workspace", async () => {
    for (const route of forPeople) {
      for (const aim of aims(route, [SHARED], scene.idsIn(SHARED, PERSONAL)).filter(namesAnId))
        await expectRefusal(route, scene.teammate.headers, aim, REFUSED);
    }
  });

  test("list nothing of Ann's to another member", async () => {
    for (const route of forPeople.filter((each) => !requests.changes(each))) {
      const { text } = await requests.send(
        route,
        scene.outsider.headers,
        requests.inPath(route).length > 0 ? { workspace: 'default' } : {},
      );
      scene.checkSilence(route.name, text, [SHARED, ...scene.idsIn(SHARED)]);
    }
  });

  test('give Ann by the same requests what they refuse others', async () => {
    let told = '';
    for (const route of forPeople.filter(({ name }) => name.startsWith('GET /api/'))) {
      for (const aim of [...aims(route, [PRIVATE], scene.idsIn(PRIVATE)), {}]) {
        const { status, text } = await requests.send(route, scene.ann.headers, aim);
        if (status < 400) told += text + (status === 101 ? aim.id : '');
      }
    }
    expect([MARK, DELETED, ...scene.idsIn(PRIVATE)].filter((word) => !told.includes(word))).toEqual([]);
  });
}
