import { z } from 'zod';
import { path, pathSubject } from '../../../kernel/tools/arguments.ts';
import { READS, workspaceTool } from '../../../kernel/tools/tool.ts';
import { noteLine, withNote } from '../../../lib/wording.ts';

/** As base64, this fills one result. */
const DEFAULT_LENGTH = 21_000;
const MAX_LENGTH = 1024 * 1024;

export const readBytes = workspaceTool({
  name: 'read_bytes',
  title: 'Read bytes',
  group: 'files',
  description: 'Reads part of any file as base64: 21,000 bytes unless length is given.',
  annotations: READS,
  input: { path, offset: z.int().min(0).optional(), length: z.int().min(1).max(MAX_LENGTH).optional() },
  subjects: pathSubject,
  async run({ path, offset = 0, length }, { workspace, signal }) {
    const part = await workspace.call(
      'files.readBytes',
      { path, offset, length: length ?? DEFAULT_LENGTH },
      { signal },
    );
    const end = offset + part.bytesRead;
    const truncated = length === undefined && end < part.size;
    return withNote({ ...part, truncated }, truncated ? `Truncated: offset: ${end} reads on.` : undefined);
  },
  exactBytes: ({ base64, offset, bytesRead, size }) => ({
    base64,
    cuts: { start: offset > 0, end: offset + bytesRead < size },
  }),
  render: ({ path, bytesRead, offset, size, base64, note }) =>
    `[${path}: ${bytesRead} of ${size} bytes from offset ${offset}, as base64]\n${base64}${noteLine(note)}`,
});

export const readMediaFile = workspaceTool({
  name: 'read_media_file',
  title: 'View image',
  group: 'files',
  description: 'Shows an image (PNG, JPEG, WebP, GIF, AVIF, TIFF or SVG), scaled down if it is large.',
  annotations: READS,
  input: { path },
  subjects: pathSubject,
  run: ({ path }, { workspace, signal }) => workspace.call('files.readImage', { path }, { signal }),
  render({ base64, ...data }) {
    const scaled = data.width !== data.originalWidth || data.height !== data.originalHeight;
    const shown = scaled ? `, shown at ${data.width}x${data.height}` : '';
    return {
      text: `${data.path}: ${data.originalWidth}x${data.originalHeight} pixels, ${data.size} bytes${shown}.`,
      data,
      images: [{ mimeType: data.mimeType, base64 }],
    };
  },
});
