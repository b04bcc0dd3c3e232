import type { Element } from '@xmldom/xmldom';
import { marker } from '../markers.ts';
import { type Package, type Relationship, targetOf } from './package.ts';
import { attribute, child, children, descendants, paragraphsText } from './xml.ts';

/** What stands in the text for a picture, a chart, an embedded object or a shape. */
export async function drawingMarker(
  drawing: Element,
  zip: Package,
  relationships: Relationship[],
  describeChart = chartWithValues,
): Promise<string> {
  const first = (...names: string[]): Element | undefined => descendants(drawing, ...names)[0];
  const properties = first('docPr', 'cNvPr');
  const description =
    attribute(properties, 'descr') || attribute(properties, 'title') || attribute(first('shape'), 'alt');
  const object = first('OLEObject', 'oleObj');
  if (object) return marker('embedded object, not read', attribute(object, 'ProgID') ?? attribute(object, 'progId'));
  if (first('chart')) {
    const chart = await zip.xml(targetOf(first('chart'), relationships)).catch(() => undefined);
    return marker('chart', describeChart(chart) || description);
  }
  return marker(first('blip', 'imagedata') ? 'image' : 'drawing', description);
}

export function chartTitle(root: Element | undefined): string {
  return paragraphsText(child(root, 'chart', 'title'));
}

function chartWithValues(root: Element | undefined): string {
  const series = descendants(root, 'ser').map((each) => {
    const labels = pointsOf(child(each, 'cat') ?? child(each, 'xVal'));
    const values = [...pointsOf(child(each, 'val') ?? child(each, 'yVal'))];
    const name = descendants(child(each, 'tx'), 'v')[0]?.textContent;
    const points = values.map(([index, value]) => (labels.has(index) ? `${labels.get(index)} = ${value}` : value));
    return points.length > 0 ? `${name ?? 'series'} (${points.join(', ')})` : '';
  });
  return [chartTitle(root), ...series].filter(Boolean).join('; ');
}

/** By index, since a gap has no point. Categories on several levels share an index. */
function pointsOf(data: Element | undefined): Map<string, string> {
  const points = new Map<string, string>();
  for (const point of descendants(data, 'pt')) {
    const index = attribute(point, 'idx') ?? '';
    points.set(index, [children(point, 'v')[0]?.textContent, points.get(index)].filter(Boolean).join(' '));
  }
  return points;
}
