import sharp from 'sharp';
import { calling, codeOf, type Outcome, type Probes, text } from './probe.ts';

const ROOT = '/workspace/';

function blankImage(width: number): Promise<Buffer> {
  return sharp({ create: { width, height: 10, channels: 3, background: 'white' } })
    .png()
    .toBuffer();
}

/** Of folders whose names are all allowed. */
function pathOf(length: number): string {
  return `${ROOT}${`${text(199)}/`.repeat(length / 200 + 1)}`.slice(0, length - 1).concat('y');
}

export const fileProbes: Probes = {
  'a name in a path': calling('create_directory', (bytes) => ({ path: text(bytes) })),
  'a whole path': {
    async sized({ client, afterwards }, bytes): Outcome {
      afterwards(() => client.sh(`rm -rf ${text(199)}`));
      return codeOf(client, 'create_directory', { path: pathOf(bytes) });
    },
  },
  'symlinks in a row': {
    async sized({ client }, count): Outcome {
      const links = `for i in $(seq ${count}); do ln -sf $((i - 1)) $i; done`;
      await client.sh(`mkdir -p links && cd links && touch 0 && ${links}`);
      return codeOf(client, 'read_text_file', { path: `links/${count}` });
    },
  },
  "a file's text in one result": {
    async sized({ target, client }, length): Outcome {
      target.write({ long: text(length) });
      return (await client.call('read_text_file', { path: 'long' })).truncated ? 'cut' : 'ok';
    },
  },
  '`read_bytes`': {
    async sized({ target, client }, length): Outcome {
      target.write({ bytes: text(length) });
      return codeOf(client, 'read_bytes', { path: 'bytes', length });
    },
  },
  'a file to edit or patch': {
    async sized({ client, afterwards }, bytes): Outcome {
      afterwards(() => client.sh('rm -f .cache/large'));
      await client.sh(`mkdir -p .cache && { echo old; yes ${text(79)}; } | head -c ${bytes} > .cache/large`);
      const edits = [{ old_string: 'old', new_string: 'new' }];
      return codeOf(client, 'edit_text_file', { path: '.cache/large', edits });
    },
  },
  'edits in a call': {
    sized({ target, client }, count): Outcome {
      const words = Array.from({ length: count }, (_, index) => `<${index}>`);
      target.write({ edited: words.join('\n') });
      const edits = words.map((word) => ({ old_string: word, new_string: 'new' }));
      return codeOf(client, 'edit_text_file', { path: 'edited', edits });
    },
  },
  'files in a patch': calling('apply_patch', (count) => {
    const files = Array.from({ length: count }, (_, index) => `*** Add File: .cache/${count}/${index}\n+a\n`);
    return { patch: `*** Begin Patch\n${files.join('')}*** End Patch` };
  }),
  'an image file': {
    async sized({ target, client }, bytes): Outcome {
      target.write({ '.cache/image.png': await blankImage(10) });
      await client.sh(`truncate -s ${bytes} .cache/image.png`);
      return codeOf(client, 'read_media_file', { path: '.cache/image.png' });
    },
  },
  "an image's side": {
    async sized({ target, client }, pixels): Outcome {
      target.write({ 'wide.png': await blankImage(pixels) });
      return (await client.call('read_media_file', { path: 'wide.png' })).width < pixels ? 'scaled' : 'ok';
    },
  },
  'a document': {
    async sized({ client }, bytes): Outcome {
      await client.sh(`mkdir -p .cache && truncate -s ${bytes} .cache/zeros.pdf`);
      // Zeros are no document, and to say so it has to take the file.
      return (await codeOf(client, 'read_document', { path: '.cache/zeros.pdf' })).replace('E_UNSUPPORTED', 'ok');
    },
  },
  'a search pattern': calling('search_text', (length) => ({ pattern: text(length), path: 'file' })),
  'a glob': calling('glob_files', (length) => ({ pattern: text(length) })),
  'context lines': calling('search_text', (context_lines) => ({ pattern: 'x', context_lines })),
  'a line in search results': {
    async sized({ target, client }, bytes): Outcome {
      target.write({ line: `${text(bytes)}\n` });
      const matches = await client.searchText({ pattern: 'x', path: 'line' });
      return matches[0]?.text === text(bytes) ? 'ok' : 'cut';
    },
  },
  'the lifetime of a file link': calling('share_file', (ttl_minutes) => ({ path: 'file', ttl_minutes })),
  'live file links of a token': { counted: ({ client }) => codeOf(client, 'share_file', { path: 'file' }), atOnce: 8 },
};
