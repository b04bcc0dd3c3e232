import { homedir } from 'node:os';
import { relative } from 'node:path';

export function withHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../');
}
