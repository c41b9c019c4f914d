// What a person has chosen so far, among what the server offers.
//
// An offer has `forks` (which piece, which target, which stance), and then what can be done with
// them as they stand: `spots` for the block in hand, and other `acts`. A move is a spot or an act.

import { distance, dot, least, mean, minus } from "./geometry.js";

export const middleOf = (spot) => mean(spot.poses.map((pose) => pose.slice(0, 3)));
const lastAction = (move) => move.actions.at(-1);

export class Choice {
  move = null;
  isNudging = false;

  /** `toEye` points from the table to the camera. `near` is where the block in hand was. */
  constructor(offer, toEye, near) {
    this.offer = offer;
    this.toEye = toEye;
    this.advised = offer.advice && this.#made(offer.advice.actions);
    if (this.advised) this.select(this.advised);
    else if (near && offer.spots.length)
      this.moveNear((at) => distance(at.slice(0, 2), near.slice(0, 2)));
    else this.reset();
  }

  get spot() {
    return this.move?.poses ? this.move : null;
  }

  /** The acts that clicks on the table can mean now. */
  get acts() {
    return this.offer.acts.filter((act) => act.is_nudge === this.isNudging);
  }

  /** The acts that have an arrow or a button now: those of the chosen block, or of none. */
  get alternatives() {
    const block = this.move?.blocks?.[0];
    return this.acts.filter((act) => act.blocks[0] === block || !act.blocks.length);
  }

  /** An option at a fork, with the choices before it. Those after it are set up anew. */
  wishesFor(action) {
    const { forks } = this.offer;
    const own = forks.findIndex(({ options }) => options.some((each) => each.action === action));
    return [...forks.slice(0, own).map((fork) => fork.chosen), action];
  }

  get stance() {
    const fork = this.fork("stance");
    return fork?.options.find((option) => option.action === fork.chosen);
  }

  fork(role) {
    return this.offer.forks.find((fork) => fork.role === role);
  }

  select(move) {
    this.move = move ?? null;
    if (move) this.isNudging = Boolean(move.is_nudge);
  }

  /** Back to the move that was set up, or to no nudge yet. */
  reset(isNudging = false) {
    const { spots, start, acts, first } = this.offer;
    this.isNudging = isNudging;
    this.select(isNudging ? null : first === null ? spots[start] : this.#best(acts));
  }

  moveNear(cost) {
    this.select(least(this.offer.spots, (spot) => cost(middleOf(spot))) ?? this.move);
  }

  /** Step the block in hand to the next spot in a level direction. */
  step(direction) {
    const from = middleOf(this.spot);
    this.moveNear((at) => {
      const [x, y] = minus(at, from);
      const ahead = x * direction[0] + y * direction[1];
      const aside = Math.abs(y * direction[0] - x * direction[1]);
      return ahead > 2e-4 && ahead > aside / 2 ? ahead + 20 * aside : Infinity;
    });
  }

  actOn(block) {
    return this.#best(this.acts.filter((act) => act.blocks.includes(block)));
  }

  targetOn(block) {
    const options = this.isNudging ? [] : (this.fork("target")?.options ?? []);
    return options.find((option) => option.blocks.includes(block));
  }

  /** The stance with the next value of one trait, and as like the present one as can be. */
  nextStance(trait) {
    const now = this.stance?.traits;
    if (!now || !(trait in now)) return undefined;
    const differences = (traits) =>
      Object.keys(now).filter((name) => name !== trait && traits[name] !== now[name]);
    // Turning a block never stands it on another face.
    const others = this.fork("stance").options.filter(
      ({ traits }) =>
        traits[trait] !== now[trait] && !(trait === "turn" && differences(traits).length),
    );
    const ahead = (traits) => (traits[trait] - now[trait] + 360) % 360;
    const unlike = (traits) =>
      differences(traits).reduce((sum, name) => sum + (name === "turn" ? 1 : 2), 0);
    return least(others, ({ traits }) => 10 * ahead(traits) + unlike(traits));
  }

  /** Of acts that are as good, the one whose arrow is nearest to the eye. */
  #best(acts) {
    const facing = (act) => (act.arrow ? dot(act.arrow[0], this.toEye) : 0);
    return least(acts, (act) => 1000 * act.order - facing(act));
  }

  /** The move that an agent's actions make. They leave out whatever had one answer. */
  #made(actions) {
    const moves = [...this.offer.spots, ...this.offer.acts];
    const missing = (move) => actions.filter((action) => !move.actions.includes(action)).length;
    const reaching = moves.filter((move) => move.actions.includes(actions.at(-1)));
    return least(reaching, (move) => 2 * missing(move) + (lastAction(move) !== actions.at(-1)));
  }
}
