// Things as convex solids, and the order in which to paint them.

import { add, axesOf, distance, dot, mean, minus, outlineOf, overlap, times } from "./geometry.js";

const SIDES_OF_A_CYLINDER = 24;

/** Corners as shares of the half sizes, and faces as a normal and a list of corners. */
function prism(rim) {
  const count = rim.length;
  const corners = [-1, 1].flatMap((z) => rim.map(([x, y]) => [x, y, z]));
  const faces = rim.map((point, i) => {
    const next = (i + 1) % count;
    const out = mean([point, rim[next]]);
    const normal = [...times(out, 1 / Math.hypot(...out)), 0];
    return { normal, corners: [i, next, count + next, count + i] };
  });
  faces.push({ normal: [0, 0, -1], corners: rim.map((_, i) => i) });
  faces.push({ normal: [0, 0, 1], corners: rim.map((_, i) => count + i) });
  return { corners, faces };
}

const BOX = prism([
  [1, -1],
  [1, 1],
  [-1, 1],
  [-1, -1],
]);
const CYLINDER = prism(
  Array.from({ length: SIDES_OF_A_CYLINDER }, (_, i) => {
    const angle = (2 * Math.PI * i) / SIDES_OF_A_CYLINDER;
    return [Math.cos(angle), Math.sin(angle)];
  }),
);

/** A thing as a camera sees it. */
export class Solid {
  constructor(thing, camera) {
    const mesh = thing.shape === "box" ? BOX : CYLINDER;
    this.thing = thing;
    this.centre = thing.pose.slice(0, 3);
    this.half = times(thing.size, 0.5);
    // A sphere is painted as a disc, so it is given as a flat cylinder that faces the camera.
    this.axes =
      thing.shape === "sphere" ? [camera.right, camera.up, [0, 0, 0]] : axesOf(thing.pose);
    const turned = (own) => this.axes.map((axis, i) => times(axis, own[i])).reduce(add);
    this.corners = mesh.corners.map((shares) =>
      add(this.centre, turned(shares.map((share, i) => share * this.half[i]))),
    );
    const points = this.corners.map((corner) => camera.project(corner));
    this.outline = outlineOf(points);
    this.bounds = [Math.min, Math.max].map((end) =>
      [0, 1].map((i) => end(...points.map((p) => p[i]))),
    );
    this.faces = mesh.faces
      .map((face) => ({ ...face, own: face.normal, normal: turned(face.normal) }))
      .filter((face) => dot(face.normal, minus(camera.eye, this.corners[face.corners[0]])) > 0)
      .map((face) => ({ ...face, points: face.corners.map((i) => points[i]) }));
  }

  /** How far it extends from its centre in a direction. */
  reach(direction) {
    const [x, y, z] = this.axes.map((axis, i) => this.half[i] * Math.abs(dot(axis, direction)));
    return z + (this.thing.shape === "box" ? x + y : Math.hypot(x, y));
  }

  /** Of two solids, the nearer is on the eye's side of the plane that parts them best. */
  isInFrontOf(other, eye) {
    const between = minus(this.centre, other.centre);
    let [widest, verdict] = [-Infinity, false];
    for (const axis of [...this.axes, ...other.axes, times(between, 1 / Math.hypot(...between))]) {
      const toward = dot(axis, between) < 0 ? times(axis, -1) : axis;
      const gap = dot(toward, between) - this.reach(toward) - other.reach(toward);
      if (gap > widest && dot(axis, axis) > 0) {
        widest = gap;
        verdict = dot(toward, minus(eye, other.centre)) > other.reach(toward) + gap / 2;
      }
    }
    return verdict;
  }
}

const boundsMeet = ([low, high], [from, to]) =>
  low.every((_, i) => low[i] < to[i] && from[i] < high[i]);

/** Each solid comes after all that it hides. A ring of solids that hide each other is cut somewhere. */
export function backToFront(solids, eye) {
  const sorted = [...solids].sort((a, b) => distance(b.centre, eye) - distance(a.centre, eye));
  const hidden = new Map(sorted.map((solid) => [solid, []]));
  sorted.forEach((one, i) => {
    for (const other of sorted.slice(0, i)) {
      if (!boundsMeet(one.bounds, other.bounds) || !overlap(one.outline, other.outline)) continue;
      const [front, back] = one.isInFrontOf(other, eye) ? [one, other] : [other, one];
      hidden.get(front).push(back);
    }
  });
  const [seen, order] = [new Set(), []];
  const visit = (solid) => {
    if (seen.has(solid)) return;
    seen.add(solid);
    hidden.get(solid).forEach(visit);
    order.push(solid);
  };
  sorted.forEach(visit);
  return order;
}
