import { unescape as decodeLeniently } from 'node:querystring';

/** Vite, Next.js, Create React App and webpack-dev-server: each opens or reads the file that its query names. */
const FILE_ROUTE =
  /\/(__open-in-editor|__open-stack-frame-in-editor|__nextjs_(launch-editor|source-map|original-stack-frame)|webpack-dev-server\/open-editor)/i;
const FILE_PARAMETER = /^file(name)?$/i;
const VITE_FILE = /\/@fs(\/.*)|\/@id\/(?:__x00__)?(\/.*|(?:.*\/)?\.\.\/.*|file:.*)/is;
/** With these Vite sends any file's content, and takes a path that is not in its root as an absolute one. */
const VITE_CONTENT_QUERY = /(^|[?&])(raw|inline|import)\b/;

export interface NamedFiles {
  /** Absolute, or relative to the app's folder. */
  paths: string[];
  /** The request may equally be for one of the app's own routes, so only a file that exists counts. */
  onlyIfPresent: boolean;
}

/** The files that a request asks a dev server for by their place on disk, if it does. */
export function namedFiles(target: string): NamedFiles | undefined {
  const [, written = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(target) ?? [];
  const path = decodeLeniently(written).replaceAll('\\', '/');
  const paths = FILE_ROUTE.test(path) ? queriedFiles(query) : [];
  const [, absolute, id] = VITE_FILE.exec(path) ?? [];
  const viteFile = absolute ?? id;
  // The path is also checked as cut at these characters, because Vite cuts it there and the rest could lead back into
  // the project.
  if (viteFile) paths.push(...new Set([viteFile, viteFile.replace(/[?#].*/s, '')].map(withoutScheme)));
  if (paths.length > 0) return { paths, onlyIfPresent: false };
  if (!VITE_CONTENT_QUERY.test(query)) return undefined;
  const file = path.replace(/[?#].*/s, '');
  return { paths: [file, `.${file}`], onlyIfPresent: true };
}

function queriedFiles(query: string): string[] {
  return [...new URLSearchParams(query)]
    .filter(([name]) => FILE_PARAMETER.test(name))
    .map(([, value]) => withoutScheme(value.replace(/(:\d+){1,2}$/, '')));
}

function withoutScheme(file: string): string {
  return /^file:/i.test(file) ? decodeLeniently(file.replace(/^file:(\/\/[^/]*)?/i, '')) : file;
}
