import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { loadSettings } from '../../server/app/settings/load.ts';
import { output } from '../engine/programs.ts';
import { PROJECT } from '../support/paths.ts';
import { needs } from '../support/programs.ts';

const withCompose = needs('docker-compose');

/** What the real Compose makes of the shipped file, and what the server makes of the environment that it is given. */
async function resolve(envFile?: string, shell = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'berth-compose-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  copyFileSync(join(PROJECT, 'compose.yaml'), join(dir, 'compose.yaml'));
  if (envFile) writeFileSync(join(dir, '.env'), envFile);
  const options = { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, ...shell } };
  const { services } = JSON.parse(await output(['docker-compose', '-p', 'berth', 'config', '--format=json'], options));
  const published = Object.values<any>(services)
    .flatMap((service) => service.ports ?? [])
    .map((port) => `${port.host_ip ?? '*'}:${port.published}/${port.protocol}`);
  return { services, published, settings: () => loadSettings(services.server.environment, dir) };
}

withCompose('with no .env, Berth is on loopback alone', async () => {
  const { services, published, settings } = await resolve();
  expect(Object.keys(services)).toEqual(['caddy', 'keeper', 'sandbox', 'server']);
  expect(published).toEqual(['127.0.0.1:8787/tcp']);
  expect(settings()).toMatchObject({ BERTH_RUNTIME: 'docker', BERTH_DATA_DIR: '/data', BERTH_IMAGE: 'berth-sandbox' });
});

withCompose('each profile adds its own services, and only `domain` opens a port', async () => {
  const added = {
    'quick-tunnel': ['preview-tunnel', 'quick-tunnel'],
    'named-tunnel': ['named-tunnel'],
    domain: ['caddy-public'],
  };
  for (const [profile, names] of Object.entries(added)) {
    const { services, published, settings } = await resolve(`COMPOSE_PROFILES=${profile}\n`);
    expect(Object.keys(services).filter((name) => services[name].profiles)).toEqual(names);
    expect(published.slice(1)).toEqual(profile === 'domain' ? ['*:80/tcp', '*:443/tcp', '*:443/udp'] : []);
    expect(settings().BERTH_INGRESS).toBe(profile);
  }
});

withCompose('an .env saved on Windows, with quotes and spaces, reaches every service', async () => {
  const lines = ['\uFEFFCOMPOSE_PROFILES = "named-tunnel"', "TUNNEL_TOKEN='secret' ", 'BERTH_PORT=9000 ', ''];
  const { services, published, settings } = await resolve(
    [...lines, 'BERTH_PUBLIC_URL=https://berth.example.com/mcp/', ''].join('\r\n'),
  );
  expect(services['named-tunnel'].environment.TUNNEL_TOKEN).toBe('secret');
  expect(published).toEqual(['127.0.0.1:9000/tcp']);
  expect(settings()).toMatchObject({ BERTH_PORT: 9000, BERTH_PUBLIC_URL: 'https://berth.example.com' });
});

withCompose(
  'a profile that Compose does not know, as in another letter case, is refused by name and line',
  async () => {
    for (const profile of ['Quick-Tunnel', 'tunnel']) {
      const { services, settings } = await resolve(`# The way in\nCOMPOSE_PROFILES=${profile}\n`);
      expect(Object.keys(services)).not.toContain('quick-tunnel');
      expect(settings).toThrow('.env:2: COMPOSE_PROFILES: expected one of quick-tunnel,');
    }
  },
);

withCompose('a port that is set in the shell reaches the server as well as Caddy', async () => {
  const { services, published, settings } = await resolve(undefined, { BERTH_PORT: '9000' });
  expect(published).toEqual(['127.0.0.1:9000/tcp']);
  expect([services.caddy.environment.BERTH_PORT, settings().BERTH_PORT]).toEqual(['9000', 9000]);
});

withCompose("the host's folders are mounted, and the server is told their places in its container", async () => {
  const { services } = await resolve('BERTH_WORKSPACE_DIR=/srv/project\nBERTH_DATA_DIR=/srv/state\n');
  const sourceOf = (target: string) => services.server.volumes.find((volume: any) => volume.target === target).source;
  expect(sourceOf(services.server.environment.BERTH_WORKSPACE_DIR)).toBe('/srv/project');
  expect(sourceOf(services.server.environment.BERTH_DATA_DIR)).toBe('/srv/state');
});

withCompose('images are pinned, and what keeps running restarts and rotates its log', async () => {
  const { services } = await resolve('COMPOSE_PROFILES=quick-tunnel,named-tunnel,domain\n');
  const { sandbox, ...lasting } = services;
  for (const [name, service] of Object.entries<any>(lasting)) {
    expect(service.image ?? service.build.args.NODE_IMAGE, name).toMatch(/:\d+\.\d+\.\d+/);
    expect(service, name).toMatchObject({ restart: 'unless-stopped', logging: { options: { 'max-size': '10m' } } });
    if (name !== 'keeper') expect(service.healthcheck, name).toBeDefined();
  }
  for (const file of ['Dockerfile', 'sandbox-image/Dockerfile']) {
    expect(readFileSync(join(PROJECT, file), 'utf8')).toContain(`NODE_IMAGE=${sandbox.build.args.NODE_IMAGE}\n`);
  }
});
