// What keeps a line or a zone from being one that a pipeline takes.

// Less is a slip of the hand: a share of the picture's side, and of its area.
const SHORTEST_LINE = 0.005;
const SMALLEST_ZONE = 0.0001;

const turn = (a, b, c) => (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
const straddles = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0;

function zoneFault(points) {
  if (points.length < 3) return "Click the zone’s corners, three or more. People count by where their feet are.";
  const edges = points.map((point, at) => [points.at(at - 1), point]);
  if (edges.some((edge) => edges.some((other) => straddles(edge, other) && straddles(other, edge)))) {
    return "The zone crosses itself. Move a corner to untangle it.";
  }
  const area = Math.abs(edges.reduce((sum, [a, b]) => sum + turn(points[0], a, b), 0)) / 2;
  return area < SMALLEST_ZONE ? "Move the corners apart." : "";
}

function lineFault([from, to]) {
  if (!to) return "Drag across the way, or click both ends. People count by where their feet are.";
  return Math.hypot(to.x - from.x, to.y - from.y) < SHORTEST_LINE ? "Move the ends apart." : "";
}

/** What the user has to do about it, or nothing. */
export const faultOf = ({ kind, points }) => (kind === "line" ? lineFault(points) : zoneFault(points));
