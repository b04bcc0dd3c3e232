import type { BlockObjectRequest } from '@notionhq/client';
import type { Draft } from './drafts.ts';

const MOST_CHILDREN = 100;
const MOST_BLOCKS = 1000;
const MOST_BYTES = 450_000;
/** Levels below a request's own children. */
const DEEPEST = 2;

/** What one request takes of a list of blocks. */
export interface Batch {
  children: BlockObjectRequest[];
  /** At every depth. */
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
  if (maySplit && next && taken.length < MOST_CHILDREN && !fits(weigh(next, 0), { blocks: 0, bytes: 0 })) {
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

/** Adds what it takes to `used`. */
function takeWhole(drafts: Draft[], start: number, depth: number, used: Weight): Draft[] {
  const taken: Draft[] = [];
  for (const draft of drafts.slice(start, start + MOST_CHILDREN)) {
    const weight = weigh(draft, depth);
    if (!fits(weight, used)) break;
    used.blocks += weight.blocks;
    used.bytes += weight.bytes;
    taken.push(draft);
  }
  return taken;
}

function fits(weight: Weight, used: Weight): boolean {
  return used.blocks + weight.blocks <= MOST_BLOCKS && used.bytes + weight.bytes <= MOST_BYTES;
}

/** What is too deep or too wide for a request weighs infinitely much. */
function weigh({ children, bytes }: Draft, depth: number): Weight {
  if (depth > DEEPEST || children.length > MOST_CHILDREN) return { blocks: Infinity, bytes };
  return children
    .map((child) => weigh(child, depth + 1))
    .reduce((sum, each) => ({ blocks: sum.blocks + each.blocks, bytes: sum.bytes + each.bytes }), { blocks: 1, bytes });
}

function requestOf({ type, fields, children }: Draft): BlockObjectRequest {
  const nested = children.length > 0 && { children: children.map(requestOf) };
  return { type, [type]: { ...fields, ...nested } } as BlockObjectRequest;
}
