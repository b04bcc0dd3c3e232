import { setImmediate } from 'node:timers/promises';
import { BerthError } from '../../protocol/errors.ts';
import { loadFile, MAX_LOADED_BYTES, requireSha256, sha256Of } from './regular-file.ts';
import type { FileInput, FileOutput, FileServices } from './services.ts';
import { describeChange } from './text/diff.ts';
import { formatOfText, withoutBom } from './text/encoding.ts';
import { replaceIn } from './text/replace.ts';

export function editText(
  { paths, writer }: FileServices,
  { path: typed, edits, dryRun, ifSha256, encoding }: FileInput<'files.edit'>,
): Promise<FileOutput<'files.edit'>> {
  const path = paths.resolve(typed);
  const name = paths.display(path);
  return writer.locks.hold([path], async () => {
    const { bytes, stats } = await loadFile(path, name);
    requireSha256(ifSha256, bytes, name);
    const format = await formatOfText(bytes, encoding, name);
    const before = format.decodeFile(bytes);
    let after = before;
    for (const [index, edit] of edits.entries()) {
      const label = edits.length > 1 ? `Edit ${index + 1} of ${edits.length} to ${name}` : name;
      // Text copied from the top of a file may bring the file's BOM along.
      const unmarked = { ...edit, oldString: withoutBom(edit.oldString), newString: withoutBom(edit.newString) };
      const exact = format.bom.length > 0 && unmarked.oldString && !after.includes(edit.oldString) ? unmarked : edit;
      if (after.length + edit.occurrences * (edit.newString.length - edit.oldString.length) > 2 * MAX_LOADED_BYTES) {
        throw new BerthError('E_TOO_LARGE', `${label}: the result would be too large to edit. Use a command for it.`);
      }
      // Many edits to a large file must not hold up other calls.
      if (index > 0) await setImmediate();
      after = replaceIn(after, exact, label);
    }
    const content = format.encodeFile(after);
    const change = await describeChange(name, before, after);
    if (!dryRun && after !== before) await writer.apply([{ path, content, basedOn: stats }]);
    const replacements = edits.reduce((sum, edit) => sum + edit.occurrences, 0);
    // After a dry run the hash is still the file's own, ready for if_sha256.
    return { path: name, ...change, replacements, sha256: sha256Of(dryRun ? bytes : content) };
  });
}
