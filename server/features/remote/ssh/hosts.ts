/** A workspace's SSH host is its name with this ending. */
export const HOST_SUFFIX = '.berth';
