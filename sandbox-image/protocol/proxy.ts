/** On the workspace's own loopback. It never changes, since running processes have it in their environment. */
export const PROXY_PORT = 13128;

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
