export { authorOf, type Handover } from './handover.ts';
export { notesInput } from './notes.ts';
