// The buttons and the list for a choice.

import { isPlain } from "./choice.js";
import { byId, element, say, single } from "./dom.js";
import { SLOPE } from "./geometry.js";
import { Painter } from "./painter.js";

export const TRAITS = { turn: ["Turn", "R"], posture: ["Flip", "F"], hold: ["One or two", "T"] };
export const STEPS = { ArrowLeft: "←", ArrowUp: "↑", ArrowDown: "↓", ArrowRight: "→" };
const WOOD = [0.93, 0.76, 0.54];

function button(label, react, { pressed, key, name, piece, advised } = {}) {
  const made = element("button", { onclick: react }, label);
  made.dataset.name = name ?? label;
  if (name) made.ariaLabel = name;
  if (pressed !== undefined) made.ariaPressed = String(pressed);
  if (key) made.append(element("kbd", { ariaHidden: "true" }, key));
  if (piece) made.prepend(picture(piece));
  made.classList.toggle("advised", Boolean(advised));
  return made;
}

function picture(piece) {
  const painter = new Painter(element("canvas"));
  const range = Math.max(0.028, 0.42 * Math.hypot(...piece.size)) / SLOPE;
  painter.clear({ centre: [0, 0, 0], azimuth: -0.9, elevation: 0.45, range }, [56, 40]);
  painter.things([{ ...piece, pose: [0, 0, 0, 1, 0, 0, 0], colour: WOOD }]);
  return painter.canvas;
}

function rows(choice, chooser) {
  const { offer, move, isNudging, advised } = choice;
  const forks = isNudging ? [] : offer.forks;
  const named = forks.map(({ options, chosen }) =>
    options
      .filter((option) => option.label)
      .map(({ label, action, piece }) =>
        button(label, () => chooser.wish(action), { pressed: action === chosen, piece }),
      ),
  );
  const turns = Object.entries(TRAITS)
    .filter(([trait]) => choice.spot && choice.nextStance(trait))
    .map(([trait, [label, key]]) => button(label, () => chooser.turn(trait), { key }));
  const steps = Object.entries(choice.spot && offer.spots.length > 1 ? STEPS : {}).map(
    ([key, sign]) =>
      button(sign, () => chooser.step(key), { name: `Step ${key.slice(5).toLowerCase()}` }),
  );
  const acts = choice.alternatives.map((act) => {
    const look = { piece: act.piece, advised: act === advised };
    if (isPlain(act))
      return button(
        act.label || act.words,
        single(() => chooser.play(act)),
        look,
      );
    const toggle = () =>
      chooser.change(() => (act === move && !act.arrow ? choice.reset() : choice.select(act)));
    return button(act.label || act.words, toggle, { ...look, pressed: act === move });
  });
  const mode = () => chooser.change(() => choice.reset(!isNudging));
  const label = isNudging ? "Do not nudge" : "Nudge first";
  const nudges = offer.acts.some((act) => act.is_nudge)
    ? [button(label, mode, { pressed: isNudging })]
    : [];
  return [[...steps, ...turns], ...named, acts, nudges].filter((row) => row.length);
}

export function showControls(choice, chooser) {
  const { move, offer, advised } = choice;
  const focused = document.activeElement.closest("#controls button")?.dataset.name;
  const made = rows(choice, chooser);
  byId("controls").replaceChildren(
    ...made.map((row) => element("div", { className: "row wrap" }, ...row)),
  );
  made
    .flat()
    .find((each) => each.dataset.name === focused)
    ?.focus();

  const needsConfirming = move || offer.forks.length || !offer.acts.every(isPlain);
  const waiting = choice.alternatives.some((act) => !isPlain(act))
    ? "Choose below"
    : "Click a block";
  const confirm = byId("confirm");
  confirm.textContent = move
    ? choice.spot
      ? "Place it"
      : move.confirm || move.label || move.words
    : waiting;
  Object.assign(confirm, { disabled: !move, hidden: !needsConfirming });
  confirm.classList.toggle("risky", Boolean(move?.warning));
  const parts = [choice.spot && choice.stance?.words, move?.words];
  if (choice.spot && offer.spots.length > 1) parts.push("Drag it, or use the arrows");
  const textContent = parts
    .filter(Boolean)
    .map((part) => `${part}.`)
    .join(" ");
  Object.assign(byId("chosen"), { textContent, hidden: !needsConfirming });
  say("warning", move?.warning);
  const chance = offer.advice?.chance;
  const sure =
    chance == null ? "" : ` Its policy gives that move ${Math.max(1, Math.round(100 * chance))} %.`;
  say(
    "advice",
    advised && advised === move && `This is what ${offer.advice.agent} would do.${sure}`,
  );
  showList(choice, chooser);
}

let listed = { offer: null, entries: [] };

/** Every move, and every option of each fork. It is only built while it is open. */
export function showList(choice, chooser) {
  const [list, { offer }] = [byId("moves"), choice];
  if (!byId("all").open) return;
  if (listed.offer !== offer) {
    const before = listed.entries[list.selectedIndex];
    const entries = [...offer.forks.flatMap((fork) => fork.options), ...offer.acts, ...offer.spots];
    list.replaceChildren(...entries.map((entry) => element("option", {}, entry.words)));
    list.selectedIndex = entries.findIndex(
      (entry) => entry.action >= 0 && entry.action === before?.action,
    );
    listed = { offer, entries };
  }
  // While the keys walk through a fork's options, the list stays on them.
  const isOnFork =
    document.activeElement === list && listed.entries[list.selectedIndex]?.action >= 0;
  if (!isOnFork) list.selectedIndex = listed.entries.indexOf(choice.move);
  list.onchange = () => {
    const entry = listed.entries[list.selectedIndex];
    if (entry.actions) chooser.change(() => choice.select(entry));
    else chooser.wish(entry.action);
  };
}
