/** Where things are, as seen from inside a sandbox. */
export const SANDBOX = {
  files: '/workspace',
  home: '/home/berth',
  /** The daemon's own records: process logs and the trash. */
  state: '/var/lib/berth',
  /** Only with root: where the changes to the image's files are kept. */
  system: '/var/lib/berth-system',
  bundle: '/opt/berth',
  user: 'berth',
} as const;

export const SYSTEM_SCRIPT = `${SANDBOX.bundle}/system.sh`;

/** The daemon's Node goes by another name, so that `pkill node` spares it. */
export const DAEMON_EXECUTABLE = 'berthd';
