import { styleNonce } from '../../shell/nonce.ts';

/**
 * xterm.js makes style elements without a nonce, and sets true colours through the style attribute. The page's policy
 * refuses both, and `documentOverride` reaches neither everywhere. This spares the page `unsafe-inline`: it helps
 * scripts, which could set any style anyway, and does nothing for markup.
 */
export function admitTerminalStyles(): void {
  document.createElement = (tag: string, options?: ElementCreationOptions) => {
    const element = Document.prototype.createElement.call(document, tag, options);
    if (tag === 'style') element.nonce = styleNonce();
    return element;
  };
  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === 'style') this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
}
