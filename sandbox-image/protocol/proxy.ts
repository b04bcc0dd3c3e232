/** On the workspace's own loopback. It never changes, since running processes have it in their environment. */
export const PROXY_PORT = 13128;

const OWN_HOSTS = 'localhost,.localhost,127.0.0.1,::1,0.0.0.0';

/** Each variable is set in both letter cases, because programs disagree on which they read. */
export function proxyEnvironment(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  return {
    HTTP_PROXY: url,
    http_proxy: url,
    HTTPS_PROXY: url,
    https_proxy: url,
    NO_PROXY: OWN_HOSTS,
    no_proxy: OWN_HOSTS,
    NODE_USE_ENV_PROXY: '1',
  };
}

/** For one workspace. The daemon queues any more. */
export const MOST_TUNNELS = 256;
/** The server counts a tunnel until it has passed on its last bytes, which is after the daemon saw it end. */
export const MOST_STREAMS = 2 * MOST_TUNNELS;

/** A session's window covers all of its streams', so that stalled tunnels never hold up the others. */
const TUNNEL_WINDOW_BYTES = 256 * 1024;
export const TUNNELS_WINDOW_BYTES = MOST_STREAMS * TUNNEL_WINDOW_BYTES;

export const TUNNEL_SESSION_OPTIONS = {
  maxSessionMemory: 256,
  settings: {
    initialWindowSize: TUNNEL_WINDOW_BYTES,
    maxFrameSize: 64 * 1024,
    maxConcurrentStreams: MOST_STREAMS,
    enablePush: false,
  },
};
