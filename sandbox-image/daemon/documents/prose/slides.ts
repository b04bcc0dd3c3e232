import { paginate } from '../pages.ts';

const SLIDE_START = /^(?:#+ )?[*_~]*\uE000(\d+)\uE000[*_~]*$/m;

/** The converter runs the slides together, so this text is put at the top of each. Slides count from 1. */
export function slideStart(number: number): string {
  return `\uE000${number}\uE000`;
}

/** A page for each slide, or several for a very long one. */
export function slidePages(markdown: string, count: number): string[] {
  const [, ...parts] = markdown.split(SLIDE_START);
  const slides = new Map<number, string>();
  for (let index = 0; index < parts.length; index += 2)
    slides.set(Number(parts[index]), parts[index + 1]?.trim() ?? '');
  return Array.from({ length: count }, (_, index) => {
    const text = slides.get(index + 1) ?? '[This slide is broken and could not be read.]';
    return paginate(text || '[This slide holds no text.]');
  }).flat();
}
