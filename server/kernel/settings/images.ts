import { z } from 'zod';

/** What decides which images may run. */
export interface ImageSettings {
  images: string[];
  workspaces: Record<string, { image?: string }>;
  templates: Record<string, { image?: string }>;
}

const IMAGE_NAME = /^\w[\w./:@-]*$/;

/** A `*` follows `/` or `:`, so that `example.com/team*` cannot let in `example.com/team-of-strangers`. */
export const imagePattern = z
  .string()
  .trim()
  .refine((pattern) => IMAGE_NAME.test(pattern.replace(/([/:])\*$/, '$1')), {
    error: "expected an image's name, or a start of one that ends in /* or :*, such as node:*",
  });

/** The permitted images that have a whole name. */
export function namedImages({ images, workspaces, templates }: ImageSettings): string[] {
  const inUse = [...Object.values(workspaces), ...Object.values(templates)].flatMap(({ image }) => image ?? []);
  return [...new Set([...images.filter((pattern) => !pattern.endsWith('*')), ...inUse])];
}

export function permitsImage(image: string, settings: ImageSettings): boolean {
  if (namedImages(settings).includes(image)) return true;
  if (!IMAGE_NAME.test(image) || image.includes('..')) return false;
  return settings.images.some((pattern) => {
    if (!pattern.endsWith('*')) return false;
    const start = pattern.slice(0, -1);
    // After a colon comes a tag. With a slash in it, `node:5000/other` would name a registry called `node`.
    return image.startsWith(start) && !(start.endsWith(':') && image.includes('/', start.length));
  });
}
