// SheetJS ships its code pages without types.
declare module 'xlsx/dist/cpexcel.full.mjs';
