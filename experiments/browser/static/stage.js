// The table: what is on it, where the camera is, and the motions of a step.

import { byId, isForTable } from "./dom.js";
import {
  SLOPE,
  add,
  axesOf,
  clamp,
  distance,
  level,
  mean,
  minus,
  poseAt,
  radians,
  times,
} from "./geometry.js";
import { Painter } from "./painter.js";

const SPEEDS = { "Speed 1×": 1, "Speed 3×": 3, "No motion": Infinity };
// m. Room over the blocks for the next one, and the least radius in view.
const [HEADROOM, MIN_RADIUS] = [0.03, 0.1];
// m. Nearer than this, the names of directions would hide behind a tower's foot.
const MIN_COMPASS = 0.128;
// s. The camera follows with this lag.
const LAG = 0.12;
// Pixels. A press that moves less than this is a click.
const SLOP = 5;
// In a heap of more fallen blocks than this, outlines would hide the blocks.
const MOST_RINGS = 6;
// Dots for more spots than this would hide what is under them.
const MOST_DOTS = 200;
const HAND_KEYFRAMES = 4;
const [ALARM, RED] = ["#ff8a7a", [0.86, 0.16, 0.14]];
const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

const nextFrame = () => new Promise(requestAnimationFrame);
const pointOf = (event) => [event.offsetX, event.offsetY];

/** Where something that lies over the table is, as a label's box. */
function boxInView(over) {
  const [own, view] = [over, byId("view")].map((each) => each.getBoundingClientRect());
  return minus([own.left, own.top, own.right, own.bottom], [view.x, view.y, view.x, view.y]);
}

/** Half of a thing's extent along x, y and z. */
function extent({ pose, size }) {
  return axesOf(pose)
    .map((axis, i) => axis.map((part) => Math.abs((part * size[i]) / 2)))
    .reduce(add);
}

function boundsOf(things) {
  const corners = things.flatMap((thing) =>
    [-1, 1].map((sign) => add(thing.pose.slice(0, 3), times(extent(thing), sign))),
  );
  return [Math.min, Math.max].map((end) =>
    [0, 1, 2].map((i) => (corners.length ? end(...corners.map((corner) => corner[i])) : 0)),
  );
}

class Stage {
  main = new Painter(byId("table"));
  above = new Painter(byId("above"));
  speed = isCalm ? Infinity : 1;
  // The game's compass, heights and players.
  about = { compass: {}, heights: {} };
  // What a chooser adds: `looks` by block, `ghosts`, `arrows`, a `joint`, and a `plan` from above.
  overlay = {};
  // A chooser's reactions to the pointer.
  pointer = { grab: () => null, click() {}, cursor: () => "" };

  #view = { azimuth: radians(-52), elevation: radians(24), zoom: 1, lift: 0 };
  #scenery = [];
  #things = [];
  #subject = null;
  #shot = null;
  #drawing = false;
  #showings = 0;

  constructor() {
    new ResizeObserver(() => this.draw()).observe(this.main.canvas);
    this.#watchPointer();
    const turn = (degrees) => this.#look(radians(degrees), 0, 1);
    byId("view-left").onclick = () => turn(30);
    byId("view-right").onclick = () => turn(-30);
    byId("zoom-in").onclick = () => this.#look(0, 0, 1.3);
    byId("zoom-out").onclick = () => this.#look(0, 0, 1 / 1.3);
    const names = Object.keys(SPEEDS);
    byId("speed").textContent = names.find((name) => SPEEDS[name] === this.speed);
    byId("speed").onclick = ({ target }) => {
      target.textContent = names[(names.indexOf(target.textContent) + 1) % names.length];
      this.speed = SPEEDS[target.textContent];
    };
    addEventListener("keydown", (event) => {
      const degrees = { q: 15, e: -15 }[event.key.toLowerCase()];
      if (degrees && isForTable(event)) turn(degrees);
    });
  }

  /** From the table toward the camera. */
  get toEye() {
    return level(this.#view.azimuth);
  }

  interrupt() {
    this.#showings += 1;
  }

  /** The table after a step. This ends any motion. */
  show(frame) {
    this.interrupt();
    this.#scenery = frame.scenery.map((thing) => ({ ...thing, pose: thing.poses[0] }));
    this.#things = frame.things.map((thing) => this.#marked(thing, thing.poses[0], frame.marks));
    this.decorate({});
  }

  /** Run a step's motions, unless something else is shown meanwhile. */
  async play(frame, seat) {
    const showing = ++this.#showings;
    const colour = this.about.players[seat].colour;
    const moved = new Set();
    this.overlay = {};
    for (const { things, times: keyframes, held, duration } of frame.motions) {
      // A block that fell is marked once it has.
      const marks = Object.fromEntries(
        Object.entries(frame.marks).filter(([id]) => moved.has(+id)),
      );
      for (let [time, then] = [0, performance.now()]; time < duration;) {
        if (this.speed === Infinity || document.hidden) return;
        await nextFrame();
        if (showing !== this.#showings) return;
        const now = performance.now();
        [time, then] = [time + ((now - then) / 1000) * this.speed, now];
        this.#things = things.map((thing) => {
          const own = held.includes(thing.id) ? { ...thing, colour } : thing;
          return this.#marked(own, poseAt(thing.poses, keyframes, time), marks);
        });
        this.#makeRoom();
        this.#paint();
      }
      // The hand's own way there has only a few keyframes, and is no fall.
      for (const { id, poses } of things) if (poses.length > HAND_KEYFRAMES) moved.add(id);
    }
  }

  decorate(overlay) {
    if (overlay.focus) this.#view.lift = 0;
    this.overlay = overlay;
    byId("plan").hidden = !overlay.plan;
    this.#frame([...this.#things, ...(overlay.room ?? [])]);
    this.draw();
  }

  draw() {
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      this.#drawing = false;
      if (this.#subject && !this.#paint()) this.draw();
    });
  }

  #marked(thing, pose, marks) {
    const tag = marks[thing.id];
    const ring = Object.keys(marks).length <= MOST_RINGS && ALARM;
    return tag ? { ...thing, pose, tag, ring, paper: ALARM, colour: RED } : { ...thing, pose };
  }

  /** During a motion, the camera makes room above and for apparatus, and chases nothing else. */
  #makeRoom() {
    const subject = this.#subject;
    subject.top = Math.max(subject.top, boundsOf(this.#things)[1][2]);
    for (const { pose } of this.#things.filter((thing) => thing.id < 0)) {
      subject.radius = Math.max(subject.radius, distance(subject.middle, pose.slice(0, 2)));
    }
  }

  /** Choose what the camera keeps in view. */
  #frame(things) {
    const [low, high] = boundsOf([...this.#scenery, ...things]);
    const middle = mean([low, high]).slice(0, 2);
    const radius = Math.max(MIN_RADIUS, distance(middle, high.slice(0, 2)));
    const foot = boundsOf(this.#things.filter((thing) => thing.pose[2] - extent(thing)[2] < 0.002));
    const tower = this.#things.some((thing) => thing.tag) ? 0 : boundsOf(this.#things)[1][2];
    this.#subject = {
      middle,
      radius,
      top: high[2] + HEADROOM,
      signs: { radius: Math.max(radius, MIN_COMPASS), foot, tower },
    };
  }

  #wantedShot() {
    const [{ middle, radius, top }, { azimuth, elevation, zoom, lift }] = [
      this.#subject,
      this.#view,
    ];
    const { clientWidth, clientHeight } = this.main.canvas;
    const tall = (top / 2) * Math.cos(elevation) + (radius + 0.01) * Math.sin(elevation);
    const half = Math.max(tall, ((radius + 0.015) * clientHeight) / Math.max(1, clientWidth));
    // A closer look goes toward whatever is being chosen.
    const whole = [...middle, top / 2 - 0.008];
    const focus = add(this.overlay.focus ?? whole, [0, 0, lift]);
    const centre = add(whole, times(minus(focus, whole), clamp(1.5 - 1.5 / zoom, 0, 1)));
    return { centre, azimuth, elevation, range: ((1.06 * half) / SLOPE + radius / 3) / zoom };
  }

  /** Says whether the camera has arrived. */
  #paint() {
    const [wanted, now] = [this.#wantedShot(), performance.now()];
    const last = this.#shot ?? { ...wanted, time: now };
    const off = distance(wanted.centre, last.centre) + Math.abs(wanted.range - last.range) / 4;
    const hasArrived = isCalm || off < 5e-4;
    const share = hasArrived ? 1 : 1 - Math.exp(-clamp((now - last.time) / 1000, 0, 0.05) / LAG);
    const centre = add(last.centre, times(minus(wanted.centre, last.centre), share));
    this.#shot = {
      ...wanted,
      centre,
      range: last.range + share * (wanted.range - last.range),
      time: now,
    };

    const { looks = {}, ghosts = [], arrows = [], plan, joint } = this.overlay;
    const things = this.#things.map((thing) => ({ ...thing, ...looks[thing.id] }));
    this.main.clear(this.#shot);
    this.main.scenery(this.#scenery);
    this.main.shadows([...things, ...ghosts]);
    this.main.labels.push(...[byId("plan"), ...byId("camera").children].map(boxInView));
    const compass = this.#compass();
    for (const { from, to } of compass) this.main.rule(from, to);
    this.main.things([...things, ...ghosts]);
    for (const arrow of arrows) this.main.arrow(arrow);
    this.main.nameArrows();
    this.#paintHeights();
    if (joint) this.main.joint(joint);
    this.main.tags();
    for (const { name, beyond } of compass) this.main.sign(name, beyond, 12, 5);
    if (plan) this.#paintPlan(plan, things, ghosts);
    return hasArrived;
  }

  #compass() {
    const { middle, signs } = this.#subject;
    return Object.entries(this.about.compass).map(([name, degrees]) => {
      const way = times(level(radians(degrees)), signs.radius);
      const [from, to, beyond] = [0.72, 0.9, 1.03].map((n) => add([...middle, 0], times(way, n)));
      return { name, from, to, beyond };
    });
  }

  /** The numbers of levels go up the left of the tower, while it stands. */
  #paintHeights() {
    const [{ camera }, { signs }] = [this.main, this.#subject];
    const [[low, high], { tower }] = [signs.foot, signs];
    const aside = 0.7 * Math.max(high[0] - low[0], high[1] - low[1]) + 0.012;
    const foot = add([...mean([low, high]).slice(0, 2), 0], times(camera.right, -aside));
    const size = Math.min(12, 0.012 * camera.scale(foot));
    for (const [name, height] of Object.entries(this.about.heights)) {
      if (height < tower) this.main.sign(name, add(foot, [0, 0, height]), size);
    }
  }

  /** Only what is under the block in hand, which shows through it. */
  #paintPlan({ centre, radius, along, across, spots }, things, ghosts) {
    const [{ azimuth }, painter] = [this.#view, this.above];
    const floor = boundsOf(ghosts)[0][2];
    const isUnder = (thing) => thing.pose[2] - extent(thing)[2] < floor + 0.005;
    const bare = (thing) => ({ ...thing, numbered: false });
    painter.clear({ centre, azimuth, elevation: Math.PI / 2, range: radius / SLOPE });
    painter.scenery(this.#scenery);
    const sheer = ghosts.map((ghost) => ({ ...ghost, opacity: 0.6 }));
    painter.things([...things.filter(isUnder).map(bare), ...sheer]);
    if (spots.length <= MOST_DOTS) for (const at of spots) painter.spot(at, "#f5f5f5", 1);
    painter.spot(mean(ghosts.map((ghost) => ghost.pose.slice(0, 3))), "#0e1117", 3);
    if (along === null) return;
    for (const [name, angle] of [
      ["along", along],
      [across, along + Math.PI / 2],
    ]) {
      const [start, direction] = [add(centre, times(level(angle), 0.55 * radius)), level(angle)];
      painter.arrow({ start, direction, length: 0.3 * radius, colour: "#b9c0cd" });
      const [x, y] = painter.arrows.at(-1).middle;
      const beside = [clamp(x, 19, painter.width - 19), y + (y < painter.height / 2 ? 16 : -16)];
      painter.write(name, beside, "#f5f5f5", { size: 10, haloed: true });
    }
  }

  #look(turn, rise, zoom) {
    const view = this.#view;
    view.azimuth += turn;
    view.elevation = clamp(view.elevation + rise, radians(3), radians(85));
    view.zoom = clamp(view.zoom * zoom, 0.5, 4);
    this.draw();
  }

  /** From close by, a drag goes up and down the tower instead of tilting the view. */
  #dragView(right, down) {
    const [view, { top }] = [this.#view, this.#subject ?? {}];
    const isClose = view.zoom > 1.2 && this.#shot;
    if (isClose)
      view.lift = clamp(view.lift + down / this.main.camera.scale(this.#shot.centre), -top, top);
    this.#look(-right / 150, isClose ? 0 : down / 250, 1);
  }

  #watchPointer() {
    for (const painter of [this.main, this.above]) {
      const { canvas } = painter;
      let press = null;
      // Where each pointer that is down is. Two pinch.
      const fingers = new Map();
      const span = () => distance(...fingers.values());
      canvas.onpointerdown = (event) => {
        if (event.button) return;
        canvas.setPointerCapture(event.pointerId);
        const at = pointOf(event);
        fingers.set(event.pointerId, at);
        press = fingers.size === 1 && { at, last: at, drag: this.pointer.grab(painter, at) };
      };
      canvas.onpointermove = (event) => {
        const at = pointOf(event);
        if (fingers.size === 2 && fingers.has(event.pointerId)) {
          const before = span();
          fingers.set(event.pointerId, at);
          if (before) this.#look(0, 0, span() / before);
        } else if (!press) canvas.style.cursor = this.pointer.cursor(painter, at);
        else if (
          fingers.has(event.pointerId) &&
          (press.hasMoved ||= distance(at, press.at) > SLOP)
        ) {
          const [dx, dy] = minus(at, press.last);
          fingers.set(event.pointerId, (press.last = at));
          if (press.drag) press.drag(minus(at, press.at));
          else if (painter === this.main) this.#dragView(dx, dy);
        }
      };
      canvas.onpointerup = canvas.onpointercancel = (event) => {
        const isClick = event.type === "pointerup" && press && !press.hasMoved;
        fingers.delete(event.pointerId);
        press = null;
        if (isClick) this.pointer.click(painter, pointOf(event));
      };
    }
    const zoom = (event) => {
      event.preventDefault();
      this.#look(0, 0, Math.exp(-clamp(event.deltaY, -100, 100) / 600));
    };
    this.main.canvas.addEventListener("wheel", zoom, { passive: false });
  }
}

export const stage = new Stage();
