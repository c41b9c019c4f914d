// Paints a scene on a plain canvas, so that the page needs no graphics card.

import { css } from "./dom.js";
import {
  Camera,
  add,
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

/**
 * A thing has a `shape`, `size`, `pose` and `colour`. It may have a `ring` (a colour that outlines
 * it even where it is hidden), a `tag` beside it on `paper`, a `label` on its ends, and be `numbered`.
 */
export class Painter {
  solids = [];
  arrows = [];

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
    Object.assign(this, { width, height, camera: new Camera(shot, width, height), arrows: [] });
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
    this.pen.setLineDash([2, 5]);
    for (const { thing, outline } of this.solids) {
      if (thing.ring) this.#polygon(outline, null, thing.ring, 1.2);
    }
    this.pen.setLineDash([]);
  }

  /** Each different tag once, beside the first thing that has it, and clear of the others. */
  tags() {
    const [told, rows] = [new Set(), []];
    for (const { thing, outline } of [...this.solids].reverse()) {
      if (!thing.tag || told.has(thing.tag)) continue;
      told.add(thing.tag);
      const from = least(outline, ([x, y]) => y / 2 - x);
      let y = Math.max(12, from[1] - 14);
      while (rows.some((row) => Math.abs(row - y) < 22)) y += 6;
      rows.push(y);
      this.#font(12);
      const width = this.pen.measureText(thing.tag).width + 12;
      const x = Math.min(from[0] + 26, this.width - width - 2);
      this.#line(from, [x, y], thing.paper ?? thing.ring, 1.5);
      this.pen.beginPath();
      this.pen.roundRect(x, y - 10, width, 20, 5);
      this.pen.fillStyle = thing.paper ?? thing.ring;
      this.pen.fill();
      this.write(thing.tag, [x + width / 2, y], SHADE);
    }
  }

  /** An arrow has a `start`, a `direction` and a `colour`. One behind a solid is faint. */
  arrow(arrow) {
    const { start, direction, colour, label, bold, length = ARROW } = arrow;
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
    if (label) {
      this.#font(12);
      const gap = 10 + (Math.abs(way[0]) * this.pen.measureText(label).width) / 2;
      this.write(label, add(tip, times(way, gap)), INK, { haloed: true });
    }
    this.pen.globalAlpha = 1;
    this.arrows.push({ ...arrow, middle: mean([tail, tip]), tip });
  }

  /** Words that lie on the table or stand beside the tower. */
  sign(text, point, size = 12) {
    this.write(text, this.camera.project(point), FAINT, { size });
  }

  rule(from, to) {
    this.#line(this.camera.project(from), this.camera.project(to), "#b9c0cd55", 1);
  }

  spot(point) {
    this.pen.beginPath();
    this.pen.arc(...this.camera.project(point), 3, 0, 2 * Math.PI);
    this.pen.fillStyle = INK;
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
    if (size < 5) return;
    if (thing.label) {
      for (const face of faces.filter(({ own }) => own[0])) {
        if (thing.isLoose) this.#polygon(face.points, LOOSE, edge, 0.8);
        this.#inscribe(thing.label, face, size);
      }
    } else if (thing.numbered) {
      const showing = ({ normal }) => dot(normal, this.camera.back) - 0.5 * Math.abs(normal[2]);
      const face = least(faces, (each) => -showing(each));
      if (face) this.#inscribe(String(thing.id), face, size);
    }
  }

  /** Write on a face, if the words fit. */
  #inscribe(text, { points }, size) {
    const across = points.map(([x]) => x);
    const fit = Math.min(size, (Math.max(...across) - Math.min(...across)) / (0.62 * text.length));
    if (fit >= 5) this.write(text, mean(points), "#21160acc", { size: fit });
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
