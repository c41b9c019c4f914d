// Paints a scene on a plain canvas, so that the page needs no graphics card.

import { css } from "./dom.js";
import {
  Camera,
  add,
  clamp,
  distance,
  dot,
  holds,
  least,
  mean,
  minus,
  outlineOf,
  times,
} from "./geometry.js";
import { Solid, backToFront } from "./solids.js";

// The way that the light shines, as in the videos.
const LIGHT = [-0.25, 0.55, -0.8];
const FONT = '"DejaVu Sans", Verdana, sans-serif';
const [INK, FAINT, SHADE, LOOSE] = ["#f5f5f5", "#b9c0cd", "#0e1117", "#3ddc84"];
// m. How long an arrow is drawn.
const ARROW = 0.028;
// Pixels. A label that finds no room moves by steps of this much.
const STEP = 11;

/** Points up to this many steps from one, with the nearest first. */
function nearby(point, steps) {
  const shifts = Array.from({ length: 2 * steps + 1 }, (_, i) => STEP * (i - steps));
  const points = shifts.flatMap((x) => shifts.map((y) => add(point, [x, y])));
  return points.sort((a, b) => distance(a, point) - distance(b, point));
}

const boxOf = (points, padding) => [
  ...[0, 1].map((i) => Math.min(...points.map((point) => point[i])) - padding),
  ...[0, 1].map((i) => Math.max(...points.map((point) => point[i])) + padding),
];
const meet = (one, other) => [0, 1].every((i) => one[i] < other[i + 2] && other[i] < one[i + 2]);

/**
 * A thing has a `shape`, `size`, `pose` and `colour`. It may have a `ring` (a colour that outlines
 * it even where it is hidden), a `tag` beside it on `paper`, a `label` on its ends, and be `numbered`.
 */
export class Painter {
  solids = [];
  arrows = [];
  // The boxes that labels have taken, as [left, top, right, bottom].
  labels = [];

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
  }

  /** Start a picture. */
  clear(shot, [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight]) {
    const [wide, high] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (this.canvas.width !== wide || this.canvas.height !== high) {
      Object.assign(this.canvas, { width: wide, height: high });
    }
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, width, height);
    Object.assign(this.pen, { lineJoin: "round", lineCap: "round", textBaseline: "middle" });
    Object.assign(this, { width, height, camera: new Camera(shot, width, height) });
    Object.assign(this, { arrows: [], labels: [] });
  }

  scenery(things) {
    for (const solid of this.#inOrder(things)) this.#solid(solid);
  }

  /** What the things would cast on the table. */
  shadows(things) {
    const cast = (point) => add(point, times(LIGHT, Math.max(0, point[2]) / -LIGHT[2]));
    this.pen.beginPath();
    for (const thing of things) {
      const { corners } = new Solid(thing, this.camera);
      this.#trace(outlineOf(corners.map((corner) => this.camera.project(cast(corner)))));
    }
    this.pen.fillStyle = "#0e111766";
    this.pen.fill();
  }

  things(things) {
    this.solids = this.#inOrder(things);
    for (const solid of this.solids) this.#solid(solid);
    for (const solid of this.solids) if (solid.thing.numbered) this.#number(solid);
    this.pen.setLineDash([2, 5]);
    for (const { thing, outline } of this.solids) {
      if (thing.ring) this.#polygon(outline, null, thing.ring, 1.2);
    }
    this.pen.setLineDash([]);
  }

  /** Each different tag once, beside the first thing that has it. */
  tags() {
    const told = new Set();
    for (const { thing, outline } of [...this.solids].reverse()) {
      if (!thing.tag || told.has(thing.tag)) continue;
      told.add(thing.tag);
      this.#tag(thing.tag, outline, thing.paper ?? thing.ring, 1);
    }
  }

  /** Outline the undersides of some blocks, or else that of the lowest ghost, and tag them. */
  joint({ blocks, tag, colour }) {
    const ghosts = this.solids.filter(({ thing }) => thing.isGhost);
    const solids = blocks.length
      ? this.solids.filter(({ thing }) => blocks.includes(thing.id))
      : ghosts.filter(({ centre }) => ghosts.every((each) => each.centre[2] > centre[2] - 0.002));
    const under = solids.flatMap(({ corners, centre }) => corners.filter((c) => c[2] < centre[2]));
    if (!under.length) return;
    const outline = outlineOf(under.map((corner) => this.camera.project(corner)));
    this.#polygon(outline, `${colour}33`, colour, 2);
    this.#tag(tag, outline, colour, -1);
  }

  /** An arrow has a `start`, a `direction` and a `colour`. One behind a solid is faint. */
  arrow(arrow) {
    const { start, direction, colour, bold, length = ARROW } = arrow;
    const middle = add(start, times(direction, length / 2));
    const [tail, tip] = [start, add(start, times(direction, length))].map((p) =>
      this.camera.project(p),
    );
    const way = times(minus(tip, tail), 1 / (distance(tip, tail) || 1));
    const [size, side] = [bold ? 14 : 9, [-way[1], way[0]]];
    const neck = add(tip, times(way, -size));
    const cover = this.at(this.camera.project(middle));
    const isBehind = cover && dot(minus(cover.centre, middle), this.camera.back) > 0;
    this.pen.globalAlpha = isBehind ? (bold ? 0.75 : 0.35) : 1;
    this.#line(tail, neck, SHADE, bold ? 8 : 4);
    const head = [tip, add(neck, times(side, 0.6 * size)), add(neck, times(side, -0.6 * size))];
    this.#polygon(head, colour, SHADE, 1);
    this.#line(tail, neck, colour, bold ? 6 : 2.5);
    this.pen.globalAlpha = 1;
    this.arrows.push({ ...arrow, middle: mean([tail, tip]), tip, way, box: boxOf([tail, tip], 4) });
  }

  nameArrows() {
    for (const { label, tip, way } of this.arrows.filter((arrow) => arrow.label)) {
      this.#font(12);
      const gap = 12 + (Math.abs(way[0]) * this.pen.measureText(label).width) / 2;
      const at = this.#place(label, 12, nearby(add(tip, times(way, gap)), 2));
      if (at) this.write(label, at, INK, { haloed: true });
    }
  }

  /** Words on the table or beside the tower. They are left out if they find no room nearby. */
  sign(text, point, size = 12, steps = 0) {
    const [seen, { middle }] = [this.camera.project(point), this.camera];
    const isInView = seen.every((part, i) => Math.abs(part - middle[i]) < middle[i] + STEP * steps);
    const at = isInView && !this.at(seen) && this.#place(text, size, nearby(seen, steps));
    if (at) this.write(text, at, FAINT, { size });
  }

  rule(from, to) {
    this.#line(this.camera.project(from), this.camera.project(to), "#b9c0cd55", 1);
  }

  spot(point, colour, radius) {
    this.pen.beginPath();
    this.pen.arc(...this.camera.project(point), radius, 0, 2 * Math.PI);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  write(text, [x, y], colour, { size = 12, haloed = false } = {}) {
    this.#font(size);
    Object.assign(this.pen, {
      textAlign: "center",
      fillStyle: colour,
      strokeStyle: SHADE,
      lineWidth: 3,
    });
    if (haloed) this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  /** The nearest solid under a point of the picture. */
  at(point) {
    return this.solids.findLast((solid) => holds(solid.outline, point));
  }

  /** The first of these points where words cover no label or arrow and, if possible, no solid. */
  #place(text, size, points, padding = 0) {
    this.#font(size);
    const half = [this.pen.measureText(text).width / 2 + padding, size / 2 + padding];
    const taken = [...this.labels, ...this.arrows.map((arrow) => arrow.box)];
    const free = points
      .map((point) =>
        [this.width, this.height].map((side, i) =>
          clamp(point[i], half[i] + 2, side - half[i] - 2),
        ),
      )
      .map((at) => ({ at, box: [...minus(at, half), ...add(at, half)] }))
      .filter(({ box }) => !taken.some((other) => meet(box, other)));
    const isClear = ({ box }) => !this.solids.some(({ bounds }) => meet(box, bounds.flat()));
    const { at, box } = free.find(isClear) ?? free[0] ?? {};
    if (box) this.labels.push(box);
    return at;
  }

  /** Words on paper, with a line to an outline. `side` is 1 for its right, and -1 for its left. */
  #tag(text, outline, paper, side) {
    const from = least(outline, ([x, y]) => y / 2 - side * x);
    this.#font(12);
    const out = side * (30 + this.pen.measureText(text).width / 2);
    const at = this.#place(text, 12, nearby(add(from, [out, -14]), 6), 5);
    if (!at) return;
    const [left, top, right, bottom] = this.labels.at(-1);
    this.#line(
      from,
      [clamp(from[0], left, right), clamp(from[1], top + 2, bottom - 2)],
      paper,
      1.5,
    );
    this.pen.beginPath();
    this.pen.roundRect(left, top + 1, right - left, bottom - top - 2, 5);
    this.pen.fillStyle = paper;
    this.pen.fill();
    this.write(text, at, SHADE);
  }

  /** A block's id goes where it shows: in the middle of a face, or else toward either end. */
  #number(solid) {
    const { thing, faces, centre, axes, half } = solid;
    const size = Math.min(13, 0.62 * Math.min(...thing.size) * this.camera.scale(centre));
    const showing = ({ normal }) => dot(normal, this.camera.back) - 0.5 * Math.abs(normal[2]);
    const long = half.indexOf(Math.max(...half));
    for (const face of [...faces].sort((a, b) => showing(b) - showing(a))) {
      const middle = mean(face.corners.map((i) => solid.corners[i]));
      for (const share of face.own[long] ? [0] : [0, 0.8, -0.8]) {
        const at = this.camera.project(add(middle, times(axes[long], share * half[long])));
        const shows = [-0.5, 0.5].every((x) => this.at(add(at, [x * size, 0])) === solid);
        if (shows) return this.#inscribe(String(thing.id), face, size, at);
      }
    }
    return undefined;
  }

  #inOrder(things) {
    return backToFront(
      things.map((thing) => new Solid(thing, this.camera)),
      this.camera.eye,
    );
  }

  #solid({ thing, faces, outline, centre }) {
    this.pen.globalAlpha = thing.opacity ?? 1;
    const edge = css(thing.colour, 0.45);
    if (thing.shape === "sphere") this.#polygon(outline, css(thing.colour), null);
    for (const { normal, points } of faces) {
      const lit =
        0.5 * Math.max(0, -dot(normal, LIGHT)) + 0.2 * Math.max(0, dot(normal, this.camera.back));
      const fill = css(thing.colour, 0.5 + lit);
      this.#polygon(points, fill, thing.shape === "box" ? edge : fill, 0.8);
    }
    if (thing.shape !== "box") this.#polygon(outline, null, edge, 0.8);
    this.pen.globalAlpha = 1;
    if (thing.ring) this.#polygon(outline, null, thing.ring, 2.5);
    const size = Math.min(13, 0.62 * Math.min(...thing.size) * this.camera.scale(centre));
    if (size < 5 || !thing.label) return;
    for (const face of faces.filter(({ own }) => own[0])) {
      if (thing.isLoose) this.#polygon(face.points, LOOSE, edge, 0.8);
      this.#inscribe(thing.label, face, size);
    }
  }

  /** Write on a face, if the words fit. */
  #inscribe(text, { points }, size, at = mean(points)) {
    const across = points.map(([x]) => x);
    const fit = Math.min(size, (Math.max(...across) - Math.min(...across)) / (0.62 * text.length));
    if (fit >= 5) this.write(text, at, "#21160acc", { size: fit });
  }

  #font(size) {
    this.pen.font = `${Math.round(size)}px ${FONT}`;
  }

  #trace(points) {
    points.forEach((point, i) => (i ? this.pen.lineTo(...point) : this.pen.moveTo(...point)));
    this.pen.closePath();
  }

  #polygon(points, fillStyle, strokeStyle, lineWidth) {
    this.pen.beginPath();
    this.#trace(points);
    if (fillStyle) Object.assign(this.pen, { fillStyle }).fill();
    if (strokeStyle) Object.assign(this.pen, { strokeStyle, lineWidth }).stroke();
  }

  #line(from, to, colour, width) {
    this.#polygon([from, to], null, colour, width);
  }
}
