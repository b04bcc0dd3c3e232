import { MAX_PATH_BYTES } from '../../../../sandbox-image/protocol/limits.ts';

const GIT_FOLDER = /(^|\/)[^/]*\.git\/((modules|worktrees)\/.+\/)?/.source;
/** Git's own names only, because a folder named `app.git` may be a working tree with a `yarn.lock`. */
const LOCKED =
  /(refs|logs|reftable|objects|info)\/.+|[A-Z_]+|index(\.stash\.\d+)?|next-index-\d+|config(\.worktree)?|packed-refs|shallow|gc\.(pid|log)/
    .source;
const GIT_LOCK = new RegExp(`${GIT_FOLDER}((${LOCKED})\\.lock|packed-refs\\.new)$`);

/** Whether git makes this file for the length of one command, and refuses to work while it is there. */
export function isGitLock(path: string): boolean {
  return (path.endsWith('.lock') || path.endsWith('.new')) && path.length <= MAX_PATH_BYTES && GIT_LOCK.test(path);
}
