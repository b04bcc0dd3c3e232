import contentDisposition from 'content-disposition';

/** Headers that make a browser save a file under this name, and run none of it. */
export function downloadHeaders(name: string): Record<string, string> {
  // An ASCII fallback makes any other name go in `filename*` as UTF-8. Browsers misread Latin-1 in `filename`.
  const fallback = name.replace(/[^ -~]/g, '_');
  return {
    'content-disposition': contentDisposition(name, { fallback }),
    'content-type': 'application/octet-stream',
    'content-security-policy': "sandbox; default-src 'none'",
    'x-content-type-options': 'nosniff',
    'cross-origin-resource-policy': 'same-origin',
    'cache-control': 'private, no-store',
    'referrer-policy': 'no-referrer',
    'x-robots-tag': 'noindex',
  };
}
