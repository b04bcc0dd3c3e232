/** Where things are, as seen from inside a sandbox. */
export const SANDBOX = {
  files: '/workspace',
  home: '/home/berth',
  /** The daemon's own records: process logs and the trash. */
  state: '/var/lib/berth',
  bundle: '/opt/berth',
  user: 'berth',
} as const;

/** The daemon's Node goes by another name, so that `pkill node` spares it. */
export const DAEMON_EXECUTABLE = 'berthd';
