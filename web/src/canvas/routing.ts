/** Draws connections: each takes the first of a few curves that passes no box and has room for its label. */

export interface Point {
  x: number;
  y: number;
}
export interface Box extends Point {
  width: number;
  height: number;
}
export interface Link {
  id: string;
  from: string;
  to: string;
  labelWidth: number;
}
export interface Drawing {
  path: string;
  label: Point;
}

type Curve = [Point, Point, Point, Point];
type Side = Point;

export const labelHeight = 40;
const [top, bottom, left, right] = [
  { x: 0, y: -1 },
  { x: 0, y: 1 },
  { x: -1, y: 0 },
  { x: 1, y: 0 },
];

export const centre = (b: Box): Point => ({ x: b.x + b.width / 2, y: b.y + b.height / 2 });
export const around = (p: Point, width: number, height: number): Box => ({
  x: p.x - width / 2,
  y: p.y - height / 2,
  width,
  height,
});
export const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Finds overlaps without looking at every box. */
class Grid {
  private cells = new Map<number, Box[]>();

  private keys(b: Box) {
    const keys = [];
    for (let x = b.x >> 8; x <= (b.x + b.width) >> 8; x++)
      for (let y = b.y >> 8; y <= (b.y + b.height) >> 8; y++) keys.push(x * 65_536 + y);
    return keys;
  }

  add(box: Box) {
    for (const key of this.keys(box)) this.cells.set(key, [...(this.cells.get(key) ?? []), box]);
  }

  hits(box: Box) {
    return this.keys(box).some((key) => this.cells.get(key)?.some((other) => overlap(box, other)));
  }
}

/** A point on a side, moved towards the other end so that several connections fan out. */
function anchor(box: Box, side: Side, towards: Point): Point {
  const c = centre(box);
  const [dx, dy] = [towards.x - c.x, towards.y - c.y];
  const lean = (aside: number, ahead: number) => (0.42 * aside) / (Math.abs(aside) + Math.abs(ahead) || 1);
  return side.x
    ? { x: c.x + (side.x * box.width) / 2, y: c.y + lean(dy, dx) * box.height }
    : { x: c.x + lean(dx, dy) * box.width, y: c.y + (side.y * box.height) / 2 };
}

const push = (p: Point, side: Side, by: number): Point => ({ x: p.x + side.x * by, y: p.y + side.y * by });

function curve(a: Box, out: Side, b: Box, into: Side, bulge = 0): Curve {
  const [p, q] = [anchor(a, out, centre(b)), anchor(b, into, centre(a))];
  const reach = (side: Side, from: Point, to: Point) => {
    const ahead = (to.x - from.x) * side.x + (to.y - from.y) * side.y;
    return bulge ? bulge + Math.max(ahead, 0) : Math.max(ahead / 2, 24);
  };
  return [p, push(p, out, reach(out, p, q)), push(q, into, reach(into, q, p)), q];
}

function* candidates(a: Box, b: Box): Generator<Curve> {
  if (a === b) {
    for (const side of [right, left]) {
      const p = anchor(a, side, { x: a.x, y: a.y + a.height + 80 });
      const q = anchor(a, side, { x: a.x, y: a.y - 80 });
      yield [p, push(push(p, side, 120), bottom, 44), push(push(q, side, 120), top, 44), q];
    }
    return;
  }
  const [down, across] = [centre(b).y - centre(a).y, centre(b).x - centre(a).x];
  const upright: [Side, Side] = down > 0 ? [bottom, top] : [top, bottom];
  const level: [Side, Side] = across > 0 ? [right, left] : [left, right];
  const gapY = Math.abs(down) - (a.height + b.height) / 2;
  const gapX = Math.abs(across) - (a.width + b.width) / 2;
  const vertical = gapY > 56 || gapY > gapX;
  const [out, into] = vertical ? upright : level;
  yield curve(a, out, b, into);
  if (gapX > 0 && gapY > 0) {
    yield curve(a, level[0], b, level[1]);
    yield curve(a, level[0], b, upright[1]);
    yield curve(a, upright[0], b, level[1]);
  }
  for (const bulge of [70, 120, 200, 320]) for (const side of vertical ? level : upright) yield curve(a, side, b, side, bulge);
}

function along([a, b, c, d]: Curve, t: number): Point {
  const u = 1 - t;
  const mix = (axis: 'x' | 'y') => u * u * u * a[axis] + 3 * u * u * t * b[axis] + 3 * u * t * t * c[axis] + t * t * t * d[axis];
  return { x: mix('x'), y: mix('y') };
}

function crossings(c: Curve, boxes: Grid, labels: Grid) {
  const steps = Math.min(60, Math.ceil(Math.hypot(c[3].x - c[0].x, c[3].y - c[0].y) / 30) + 4);
  let cost = 0;
  for (let i = 1; i < steps; i++) {
    const spot = around(along(c, i / steps), 2, 2);
    cost += boxes.hits(spot) ? 3 : labels.hits(spot) ? 1 : 0;
  }
  return cost;
}

export function route(boxes: Map<string, Box>, links: Link[]) {
  const [solid, labels] = [new Grid(), new Grid()];
  boxes.forEach((box) => solid.add(box));
  const ends = links.flatMap((link) => {
    const [a, b] = [boxes.get(link.from), boxes.get(link.to)];
    return a && b ? [{ link, a, b, length: a === b ? Infinity : Math.hypot(a.x - b.x, a.y - b.y) }] : [];
  });
  const drawings = new Map<string, Drawing>();
  // Short connections have the least choice, so they choose first.
  for (const { link, a, b } of ends.sort((p, q) => p.length - q.length)) {
    let best: { cost: number; curve: Curve; label: Box } | undefined;
    for (const c of candidates(a, b)) {
      const crossed = crossings(c, solid, labels);
      for (const t of [0.5, 0.62, 0.38, 0.74, 0.26]) {
        const label = around(along(c, t), link.labelWidth + 8, labelHeight + 4);
        // That is the room for a full queue. To touch it is less bad than to cover the words.
        const words = around(centre(label), link.labelWidth - 40, 24);
        const cost =
          crossed +
          (labels.hits(label) ? 8 : 0) +
          (solid.hits(label) ? 4 : 0) +
          (labels.hits(words) || solid.hits(words) ? 40 : 0);
        if (!best || cost < best.cost) best = { cost, curve: c, label };
        if (cost === crossed) break;
      }
      if (best?.cost === 0) break;
    }
    if (!best) continue;
    labels.add(best.label);
    const [start, ...rest] = best.curve.map((p) => `${Math.round(p.x)},${Math.round(p.y)}`);
    drawings.set(link.id, { path: `M${start} C${rest.join(' ')}`, label: centre(best.label) });
  }
  return drawings;
}
