import { Parser } from 'htmlparser2';

export type Attributes = Record<string, string | undefined>;

export interface Scanner {
  open(name: string, attributes: Attributes): void;
  /** `text` is what an element with no children holds. */
  close(name: string, text: string): void;
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** For parts that are too large for a DOM. Throws if the XML breaks off. */
export function scanXml(xml: string, scanner: Scanner): void {
  let text = '';
  let depth = 0;
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        depth++;
        text = '';
        scanner.open(localName(name), attributes);
      },
      ontext(piece) {
        text += piece;
      },
      onclosetag(name) {
        depth--;
        scanner.close(localName(name), text);
      },
    },
    { xmlMode: true },
  );
  parser.write(xml);
  if (depth > 0) throw new Error('its XML breaks off');
}
