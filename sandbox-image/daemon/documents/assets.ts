/** Files that the readers load at run time. The build copies each from `node_modules` to `name` in the bundle. */
export const ASSETS = {
  anydoc: { name: 'anydoc.wasm', source: '@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm' },
  /** Without these, text in a Chinese, Japanese or Korean font that is not embedded is lost. */
  characterMaps: { name: 'cmaps', source: 'pdfjs-dist/cmaps' },
};
