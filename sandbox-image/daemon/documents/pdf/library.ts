// pdf.js makes a DOMMatrix as it loads, and uses it only to draw.
Object.assign(globalThis, { DOMMatrix: class {} });
// With its worker's code at hand, pdf.js runs it in this thread and looks for no file.
// @ts-expect-error The worker has no types.
Object.assign(globalThis, { pdfjsWorker: await import('pdfjs-dist/legacy/build/pdf.worker.mjs') });

export const { AnnotationMode, getDocument, OPS, Util } = await import('pdfjs-dist/legacy/build/pdf.mjs');
