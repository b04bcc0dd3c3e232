import { readFileSync } from 'node:fs';
import { BerthError } from '../../protocol/errors.ts';
import type { ReaderReply } from './handlers.ts';
import { openDocument } from './open.ts';
import { readPages } from './pages.ts';

const [path, name, pages] = JSON.parse(process.argv[2] as string) as [string, string, string];

async function read(): Promise<ReaderReply> {
  try {
    return await readPages(await openDocument(readFileSync(path), name), pages, name);
  } catch (error) {
    if (error instanceof BerthError) return { code: error.code, message: error.message };
    const cause = (error instanceof Error ? error.message : String(error)).slice(0, 200);
    return { code: 'E_UNSUPPORTED', message: `${name} is broken or incomplete (${cause}). Get a fresh copy of it.` };
  }
}

process.stdout.write(`\n${JSON.stringify(await read())}`, () => process.exit());
