// A person's decision: from clicks, drags and keys to a move.

import { announceMover } from "./board.js";
import { Choice, middleOf } from "./choice.js";
import { STEPS, TRAITS, showControls, showList } from "./controls.js";
import { byId, css, isFocusLost, isForTable, notice, say, single } from "./dom.js";
import { add, distance, dot, holds, least, level, times } from "./geometry.js";
import { command } from "./server.js";
import { stage } from "./stage.js";

const [MARK, WARNING] = ["#f5f5f5", "#ffc857"];
// Pixels. How near a click must be to an arrow.
const NEAR = 14;

/** The weakest joint of a move. With no blocks, it is under the block in hand. */
function jointOf({ joint, margin, warning }) {
  const tag = `${+Math.abs(1000 * margin).toFixed(1)} mm ${margin < 0 ? "too far" : "to spare"}`;
  return { blocks: joint, tag, colour: warning ? WARNING : MARK };
}

class Chooser {
  choice = null;
  #position = null;
  #requests = 0;
  #isWaiting = false;
  // What had the focus when the chooser was last hidden.
  #focused = null;

  constructor() {
    stage.pointer = {
      grab: (painter, at) => this.#grab(painter, at),
      click: (painter, at) => this.choice && this.#click(painter, at),
      cursor: (painter, at) => this.#cursor(painter, at),
    };
    byId("confirm").onclick = single(() => this.play(this.choice.move));
    byId("advise").onclick = () => this.#fetch("advice", []);
    byId("all").ontoggle = () => this.choice && showList(this.choice, this);
    // After a click on a button, Enter makes the move and does not press the button again.
    const backToTable = ({ detail, target }) =>
      detail && target.closest("button") && !target.closest("dialog") && stage.main.canvas.focus();
    addEventListener("click", backToTable, { capture: true });
    addEventListener(
      "keydown",
      (event) => this.choice && this.#key(event) && event.preventDefault(),
    );
  }

  /** Put the decision at a frame to its mover. */
  open(news, frame) {
    this.#position = { news, frame };
    return this.#fetch("offer", []);
  }

  close() {
    this.#requests += 1;
    this.choice = this.#position = null;
    const focused = document.activeElement.closest("#chooser *");
    if (focused) this.#focused = focused.closest("#controls") ? byId("confirm") : focused;
    byId("chooser").hidden = true;
    stage.decorate({});
  }

  /** Take another option at a fork. */
  wish(action, objection) {
    const { spot, offer } = this.choice;
    const isTarget = this.choice.fork("target")?.options.some((each) => each.action === action);
    // A block that was never moved starts on the safest spot again.
    const staysPut = spot && !isTarget && spot !== offer.spots[offer.start];
    const wishes = this.choice.wishesFor(action);
    return this.#fetch("offer", wishes, staysPut ? middleOf(spot) : null, objection);
  }

  /** A click does not take the block in hand from where it holds to where it would only fall. */
  #buildOn(target) {
    const falls = ({ spots, start }) => spots[start]?.margin < 0;
    const objection = (offer) =>
      falls(offer) &&
      !falls(this.choice.offer) &&
      "No spot there would hold. Choose another piece, such as one on top.";
    return this.wish(target.action, objection);
  }

  turn(trait) {
    const stance = this.choice.nextStance(trait);
    if (stance) this.wish(stance.action);
  }

  /** The keys go along and across the target: whichever of those looks most like the key's way. */
  step(key) {
    const { right, back } = stage.main.camera;
    const ways = [0, 1, 2, 3].map((n) => level((this.choice.offer.along ?? 0) + (n * Math.PI) / 2));
    const rightward = least(ways, (way) => -dot(way, right));
    const away = least(
      ways.filter((way) => Math.abs(dot(way, rightward)) < 0.5),
      (way) => dot(way, back),
    );
    const way = {
      ArrowRight: rightward,
      ArrowLeft: times(rightward, -1),
      ArrowUp: away,
      ArrowDown: times(away, -1),
    };
    this.change(() => this.choice.step(way[key]));
  }

  change(make) {
    make();
    say("notice", "");
    this.#show();
  }

  async play(move) {
    if (!move || this.#isWaiting) return;
    const { news, frame } = this.#position;
    this.#wait(true);
    say("notice", "");
    try {
      await command("move", { deal: news.deal, step: frame.step, actions: move.actions });
    } catch (error) {
      this.#wait(false);
      // A move whose answer was lost has been made, and is refused when it is sent again.
      if (!error.wasRepeated) notice(error.message);
    }
  }

  #wait(isWaiting) {
    this.#isWaiting = isWaiting;
    byId("chooser").ariaBusy = String(isWaiting);
  }

  async #fetch(name, actions, near, objection) {
    const [{ news, frame }, request] = [this.#position, ++this.#requests];
    this.#wait(true);
    const offer = await command(name, { deal: news.deal, step: frame.step, actions }).catch(
      (error) => error,
    );
    if (request !== this.#requests) return;
    this.#wait(false);
    if (offer instanceof Error) return notice(offer.message);
    if (objection?.(offer)) return notice(objection(offer));
    this.change(() => (this.choice = new Choice(offer, stage.toEye, near)));
  }

  #show() {
    const [{ offer, isNudging }, { news, frame }] = [this.choice, this.#position];
    const sentence = isNudging
      ? "Click the piece to nudge by 5 mm, and choose the way."
      : offer.sentence;
    announceMover(news, frame.mover, sentence, offer.facts);
    byId("chooser").hidden = false;
    showControls(this.choice, this);
    if (isFocusLost()) this.#focused?.focus({ preventScroll: true });
    this.#focused = null;
    stage.decorate(this.#overlay(news.players[frame.mover].colour));
  }

  #overlay(colour) {
    const { offer, move, spot, advised, alternatives } = this.choice;
    const isAdvised = move && move === advised;
    const looks = {};
    const dress = (block, look) => (looks[block] = { ...looks[block], ...look });
    for (const [block, label] of Object.entries(offer.labels)) {
      dress(block, { label, isLoose: offer.loose.includes(+block) });
    }
    const marks = this.choice.isNudging && offer.spots.length ? {} : offer.marks;
    for (const [block, tag] of Object.entries(marks)) if (tag) dress(block, { tag, ring: MARK });
    // An arrow with no block of its own, as for a carry, is about the block that is marked.
    const handled = move?.blocks?.length || !move?.arrow ? move?.blocks : Object.keys(offer.marks);
    for (const block of handled ?? [])
      dress(block, { colour, ring: css(colour, 1.3), isLoose: false });
    if (isAdvised && handled?.length) dress(handled[0], { tag: "advice" });
    const joint = move?.margin != null && (spot || move.warning) && jointOf(move);
    const arrows = alternatives
      .filter((act) => act.arrow)
      .map((act) => {
        const [[start, direction], bold] = [act.arrow, act === move];
        const label = bold && !(act.label.toLowerCase() in stage.about.compass) && act.label;
        return { act, start, direction, bold, label, colour: bold ? css(colour, 1.15) : MARK };
      });
    const room = arrows
      .filter(({ act }) => !act.blocks.length)
      .map(({ start }) => ({ pose: [...start, 1, 0, 0, 0], size: [0.01, 0.01, 0.01] }));
    if (!spot) return { looks, arrows, room, joint, focus: move?.arrow?.[0] };
    const ghostsAt = ({ poses }) => poses.map((pose, i) => ({ ...offer.ghosts[i], pose }));
    const tag = isAdvised ? "advice" : "in your hand";
    const ghosts = ghostsAt(spot).map((ghost) => ({
      ...ghost,
      colour,
      ring: css(colour, 1.3),
      tag,
      isGhost: true,
    }));
    const centre = [...offer.centre, middleOf(offer.spots[offer.start])[2]];
    const spread = Math.max(...offer.spots.map((each) => distance(middleOf(each), centre)));
    const plan = {
      centre,
      radius: spread + 0.55 * Math.max(...offer.ghosts[0].size),
      along: offer.along,
      across: offer.across,
      spots: offer.spots.filter((each) => !each.warning).map(middleOf),
    };
    const start = ghostsAt(offer.spots[offer.start]);
    return { looks, ghosts, plan, joint, focus: centre, room: start };
  }

  #isOnGhost(painter, at) {
    return painter.solids.some(({ thing, outline }) => thing.isGhost && holds(outline, at));
  }

  #arrowAt(painter, at) {
    const miss = (arrow) => Math.min(distance(arrow.middle, at), distance(arrow.tip, at));
    return least(painter.arrows, (arrow) =>
      arrow.act && miss(arrow) < NEAR ? miss(arrow) : Infinity,
    );
  }

  #moveTo(painter, point) {
    this.change(() => this.choice.moveNear((at) => distance(painter.camera.project(at), point)));
  }

  #grab(painter, at) {
    if (!this.choice?.spot || !(painter === stage.above || this.#isOnGhost(painter, at)))
      return null;
    const from = painter.camera.project(middleOf(this.choice.spot));
    return (shift) => this.choice?.spot && this.#moveTo(painter, add(from, shift));
  }

  #cursor(painter, at) {
    if (!this.choice) return "";
    if (painter === stage.above || this.#isOnGhost(painter, at)) return "grab";
    const block = painter.at(at)?.thing.id;
    return this.#arrowAt(painter, at) || this.choice.actOn(block) || this.choice.targetOn(block)
      ? "pointer"
      : "";
  }

  #click(painter, at) {
    const [choice, { offer }] = [this.choice, this.choice];
    if (painter === stage.above) return this.#moveTo(painter, at);
    const [arrow, thing] = [this.#arrowAt(painter, at), painter.at(at)?.thing];
    const [act, target] = [arrow?.act ?? choice.actOn(thing?.id), choice.targetOn(thing?.id)];
    if (act) return this.change(() => choice.select(act));
    if (thing?.isGhost) return undefined;
    if (target && target.action !== choice.fork("target").chosen) return this.#buildOn(target);
    // A click on what the block in hand goes on, or near its spots, takes it there.
    const under = (middle) => [
      middle[0],
      middle[1],
      middle[2] - Math.min(...offer.ghosts[0].size) / 2,
    ];
    const miss = (middle) => distance(painter.camera.project(under(middle)), at);
    const isNear =
      choice.spot && !thing && offer.spots.some((spot) => miss(middleOf(spot)) < 2 * NEAR);
    const isTarget = target || (!choice.isNudging && thing && thing.id in offer.marks);
    if (isTarget && offer.spots.length)
      return this.change(() => choice.select(offer.spots[offer.start]));
    if (isNear) return this.change(() => choice.moveNear(miss));
    if (thing && !target)
      notice((choice.isNudging ? offer.nudgeRefusals : offer.refusals)[thing.id]);
    return undefined;
  }

  /** Says whether the key was used. */
  #key(event) {
    const { key, target, repeat } = event;
    if (
      key === "Enter" &&
      (target === byId("moves") || (isForTable(event) && !target.closest("button, summary")))
    ) {
      if (!repeat) this.play(this.choice.move);
      return true;
    }
    if (!isForTable(event)) return false;
    const trait = Object.keys(TRAITS).find((name) => TRAITS[name][1] === key.toUpperCase());
    if (key === "Escape") this.change(() => this.choice.reset());
    else if (this.choice.spot && key in STEPS) this.step(key);
    else if (this.choice.spot && trait) this.turn(trait);
    else return false;
    return true;
  }
}

export const chooser = new Chooser();
