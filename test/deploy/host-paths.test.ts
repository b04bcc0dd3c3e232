import { expect, test } from 'vitest';
import { HostPaths } from '../../server/runtimes/docker/host-paths.ts';

const underCompose = (workspace: string, data = '/srv/berth/data') =>
  new HostPaths(
    [
      { Source: '/srv/berth', Destination: '/checkout' },
      { Source: data, Destination: '/data' },
      { Source: '/mnt/big', Destination: '/data/workspaces/big' },
      { Source: workspace, Destination: '/workspace' },
    ],
    ['/data', '/checkout'],
  );

test("a path in the server's container becomes the host's, by the deepest mount that holds it", () => {
  const paths = underCompose('/srv/project');
  expect(paths.ofWorkspaceFolder('/data/workspaces/default/files')).toBe('/srv/berth/data/workspaces/default/files');
  expect(paths.ofWorkspaceFolder('/data/workspaces/big/files')).toBe('/mnt/big/files');
  expect(paths.ofWorkspaceFolder('/data/workspaces/bigger')).toBe('/srv/berth/data/workspaces/bigger');
  expect(paths.ofWorkspaceFolder('/workspace')).toBe('/srv/project');
});

test('outside a container a path stays as it is', () => {
  expect(new HostPaths(undefined, ['/srv/data']).ofWorkspaceFolder('/srv/project')).toBe('/srv/project');
});

test('a folder that is not mounted is refused, and never taken as a path of the host', () => {
  expect(() => underCompose('/srv/project').of('/etc')).toThrow('compose.override.yaml');
});

test.each([
  ['/srv/berth', undefined],
  ['/srv', undefined],
  ['/', undefined],
  ['/var', '/var/berth'],
])("%s is refused as a workspace, since on the host it holds Berth's own files", (folder, data) => {
  expect(() => underCompose(folder, data).ofWorkspaceFolder('/workspace')).toThrow("contains Berth's own");
});
