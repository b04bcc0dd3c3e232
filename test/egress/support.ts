import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll } from 'vitest';
import { serveGit } from '../support/git-backend.ts';
import { listen } from '../support/loopback.ts';

const FIXTURES = `
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=origin.test \
    -addext subjectAltName=DNS:origin.test -keyout key.pem -out cert.pem
  mkdir package && echo '{"name":"greet","version":"1.0.0"}' > package/package.json
  echo 'module.exports = "from npm"' > package/index.js && tar czf greet.tgz package
  mkdir greet-1.0.dist-info && echo 'word = "from pip"' > greet.py && touch greet-1.0.dist-info/RECORD
  printf 'Metadata-Version: 2.1\\nName: greet\\nVersion: 1.0\\n' > greet-1.0.dist-info/METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > greet-1.0.dist-info/WHEEL
  python3 -m zipfile -c greet-1.0-py3-none-any.whl greet.py greet-1.0.dist-info
  git init -q repo && echo 'from git' > repo/README && git -C repo add . 
  git -C repo -c user.name=Test -c user.email=test@example.com commit -qm First
`;

const POM = '<modelVersion>4.0.0</modelVersion><packaging>pom</packaging>';
const PARENT = '<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>';
const PARENT_POM = `<project>${POM}${PARENT}</project>`;

/** A Maven project whose parent is in `repository`, and a Java program that prints a page. */
export function javaFiles(repository: string) {
  const repositories = `<repositories><repository><id>central</id><url>${repository}</url></repository></repositories>`;
  return {
    'pom.xml': `<project>${POM}<parent>${PARENT}<relativePath/></parent><artifactId>child</artifactId>${repositories}</project>`,
    'Get.java': `import java.net.http.*;
      class Get {
        public static void main(String[] args) throws Exception {
          var request = HttpRequest.newBuilder(java.net.URI.create(args[0])).header("Authorization", args[1]).build();
          System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
        }
      }`,
  };
}

/** An npm registry, a Python index, a Maven repository, a git server and a few pages, on loopback over HTTP and HTTPS. */
export function useOrigin() {
  const dir = mkdtempSync(join(tmpdir(), 'berth-origin-'));
  const origin = {
    dir,
    headers: [] as IncomingMessage['headers'][],
    http: '',
    https: '',
    port: 0,
    certificate: '',
    hosts: [] as string[],
    held: new Set<object>(),
  };
  const servers: Server[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse) {
    origin.hosts.push(request.headers.host!);
    origin.headers.push(request.headers);
    const url = new URL(request.url!, origin.https);
    const page = (html: string) => response.setHeader('content-type', 'text/html').end(html);
    if (url.pathname.startsWith('/repo/')) return serveGit(dir, request, response);
    if (url.pathname === '/simple/greet/') return page('<a href="/greet-1.0-py3-none-any.whl">greet</a>');
    if (url.pathname === '/greet') {
      const version = { name: 'greet', version: '1.0.0', dist: { tarball: `${origin.https}/greet.tgz` } };
      return response.end(
        JSON.stringify({ name: 'greet', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }),
      );
    }
    if (url.pathname.endsWith('.pom')) return response.end(PARENT_POM);
    if (url.pathname.endsWith('.pom.sha1')) return response.end(createHash('sha1').update(PARENT_POM).digest('hex'));
    if (/\.(tgz|whl)$/.test(url.pathname)) return response.end(readFileSync(join(dir, url.pathname)));
    if (url.pathname === '/large') return response.end(Buffer.alloc(40 * 2 ** 20, 'berth'));
    if (url.pathname === '/redirect') return response.writeHead(302, { location: url.searchParams.get('to')! }).end();
    if (url.pathname === '/cut') return response.write('half', () => response.socket!.destroy());
    if (url.pathname === '/hold') {
      origin.held.add(response.once('close', () => origin.held.delete(response)));
      return response.write('held\n');
    }
    if (url.pathname.startsWith('/echo')) {
      const sha256 = createHash('sha256')
        .update(await buffer(request))
        .digest('hex');
      return response.end(JSON.stringify({ url: request.url, headers: request.headers, sha256 }));
    }
    page('hello');
  }

  beforeAll(async () => {
    execFileSync('sh', ['-ec', FIXTURES], { cwd: dir, stdio: 'pipe' });
    origin.certificate = readFileSync(join(dir, 'cert.pem'), 'utf8');
    const keys = { key: readFileSync(join(dir, 'key.pem')), cert: origin.certificate };
    servers.push(createServer(answer), createSecureServer(keys, answer));
    origin.port = await listen(servers[0]!);
    origin.http = `http://origin.test:${origin.port}`;
    origin.https = `https://origin.test:${await listen(servers[1]!)}`;
  });
  afterAll(() => {
    for (const server of servers) server.close().closeAllConnections();
    rmSync(dir, { recursive: true });
  });
  return origin;
}

export function lookups({ dir }: { dir: string }) {
  const log = join(dir, 'lookups.log');
  return existsSync(log) ? readFileSync(log, 'utf8').split('\n') : [];
}
