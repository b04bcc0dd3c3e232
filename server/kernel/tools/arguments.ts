import { z } from 'zod';
import type { Subjects } from './tool.ts';

export const path = z.string().min(1);
export const encoding = z.string().optional().describe('Such as latin1. Default: the BOM, else UTF-8');
export const ifSha256 = z.string().optional().describe('Fails unless the file still has this hash');
export const flag = z.boolean().optional();

export function pathSubject(input: { path?: string }): Subjects {
  return { paths: [input.path ?? '.'] };
}
