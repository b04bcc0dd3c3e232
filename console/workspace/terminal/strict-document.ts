import { styleNonce } from '../../shell/nonce.ts';

function createElement(tag: string): HTMLElement {
  const element = document.createElement(tag);
  if (tag === 'style') element.nonce = styleNonce();
  if (tag === 'span') {
    element.setAttribute = (name, value) => {
      if (name === 'style') element.style.cssText = value;
      else Element.prototype.setAttribute.call(element, name, value);
    };
  }
  return element;
}

/**
 * The document as xterm.js is given it. xterm.js makes style elements without a nonce, and sets true colours through
 * the style attribute; the page's policy refuses both, and this spares it `unsafe-inline`.
 */
export function strictDocument(): Document {
  return new Proxy(document, {
    get(target, name) {
      if (name === 'createElement') return createElement;
      const value = Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}
