import { expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { needs } from '../support/programs.ts';
import { CHART, Kubectl } from './kubectl.ts';

const test = needs('helm');
const LEAST = { image: 'server:1', workspaces: { image: 'sandbox:1' } };

async function render(values: object) {
  const text = await new Kubectl('/dev/null').helm(['template', 'berth', CHART, '--namespace=team'], values);
  return parseAllDocuments(text).map((document) => document.toJS());
}

const MISTAKES: [string, object, RegExp][] = [
  ['no image', { image: '' }, /\/image/],
  ['a misspelt key', { ingres: {} }, /ingres/],
  ['a size with no unit', { server: { volumeSize: '50' } }, /volumeSize/],
  ['a URL for a host', { host: 'https://berth.example.com' }, /\/host/],
  ['an ingress with no host', { ingress: { enabled: true } }, /host: an ingress or a tunnel needs/],
  ['a tunnel with no token', { host: 'a.example.com', tunnel: { enabled: true } }, /tunnel\.tokenSecret/],
  ['a variable that the chart sets', { env: { BERTH_DATA_DIR: '/tmp' } }, /env\.BERTH_DATA_DIR/],
  ["workspaces in the server's namespace", { workspaces: { image: 'a', namespace: 'team' } }, /must differ/],
];
for (const [name, values, message] of MISTAKES)
  test(`the chart refuses ${name}`, () => expect(render({ ...LEAST, ...values })).rejects.toThrow(message));

test('variables stay text, and the monitor presents the token that the server is given', async () => {
  const metrics = { tokenSecret: 'scrape', serviceMonitor: { enabled: true } };
  const objects = await render({ ...LEAST, metrics, env: { ODD: 'a: "b"\n{{ c }}', LARGE: 20_000_000, FLAG: false } });
  const named = (kind: string) => objects.find((each) => each.kind === kind && each.metadata.name === 'berth');
  const secret = { name: 'scrape', key: 'token' };
  expect(named('Deployment').spec.template.spec.containers[0].env).toEqual(
    expect.arrayContaining([
      { name: 'ODD', value: 'a: "b"\n{{ c }}' },
      { name: 'LARGE', value: '20000000' },
      { name: 'FLAG', value: 'false' },
      { name: 'BERTH_METRICS_TOKEN', valueFrom: { secretKeyRef: secret } },
    ]),
  );
  expect(named('ServiceMonitor').spec.endpoints[0].authorization.credentials).toEqual(secret);
  expect(named('Service').metadata.labels).toMatchObject(named('ServiceMonitor').spec.selector.matchLabels);
});
