import type { BlockObjectRequest } from '@notionhq/client';
import type { Draft } from './drafts.ts';

const MAX_CHILDREN = 100;
const MAX_BLOCKS = 1000;
const MAX_BYTES = 450_000;
/** How many levels one request may nest below its own children. */
const MAX_DEPTH = 2;

/** What one request takes of a list of blocks. */
export interface Batch {
  children: BlockObjectRequest[];
  /** The number of blocks, counting nested ones. */
  blocks: number;
  /** The children of the last block that are still to be appended to it. */
  rest: Draft[];
}

interface Weight {
  blocks: number;
  bytes: number;
}

/**
 * Takes whole blocks from `start` while they fit. One that no request could hold whole is taken, if `maySplit`, with
 * its first children and ends the batch, so that blocks always arrive in the order of the document.
 */
export function nextBatch(drafts: Draft[], start: number, maySplit: boolean): Batch {
  const used = { blocks: 0, bytes: 0 };
  const taken = takeWhole(drafts, start, 0, used);
  const next = drafts[start + taken.length];
  if (maySplit && next && taken.length < MAX_CHILDREN && !fits(weigh(next, 0), { blocks: 0, bytes: 0 })) {
    const withHead = { blocks: used.blocks + 1, bytes: used.bytes + next.bytes };
    const children = takeWhole(next.children, 0, 1, withHead);
    // A table cannot be made without a row.
    if (fits(withHead, { blocks: 0, bytes: 0 }) && (children.length > 0 || next.type !== 'table')) {
      const requests = [...taken, { ...next, children }].map(requestOf);
      return { children: requests, blocks: withHead.blocks, rest: next.children.slice(children.length) };
    }
  }
  return { children: taken.map(requestOf), blocks: used.blocks, rest: [] };
}

export function countBlocks(drafts: Draft[]): number {
  return drafts.reduce((count, { children }) => count + 1 + countBlocks(children), 0);
}

/** Takes whole blocks while they fit, and adds their weight to `used`. */
function takeWhole(drafts: Draft[], start: number, depth: number, used: Weight): Draft[] {
  const taken: Draft[] = [];
  for (const draft of drafts.slice(start, start + MAX_CHILDREN)) {
    const weight = weigh(draft, depth);
    if (!fits(weight, used)) break;
    used.blocks += weight.blocks;
    used.bytes += weight.bytes;
    taken.push(draft);
  }
  return taken;
}

function fits(weight: Weight, used: Weight): boolean {
  return used.blocks + weight.blocks <= MAX_BLOCKS && used.bytes + weight.bytes <= MAX_BYTES;
}

/** A block that is too deep or too wide for one request has infinite weight. */
function weigh({ children, bytes }: Draft, depth: number): Weight {
  if (depth > MAX_DEPTH || children.length > MAX_CHILDREN) return { blocks: Infinity, bytes };
  return children
    .map((child) => weigh(child, depth + 1))
    .reduce((sum, each) => ({ blocks: sum.blocks + each.blocks, bytes: sum.bytes + each.bytes }), { blocks: 1, bytes });
}

function requestOf({ type, fields, children }: Draft): BlockObjectRequest {
  const nested = children.length > 0 && { children: children.map(requestOf) };
  return { type, [type]: { ...fields, ...nested } } as BlockObjectRequest;
}
