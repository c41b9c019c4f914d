// The buttons and the list for a choice.

import { byId, element, say } from "./dom.js";
import { SLOPE } from "./geometry.js";
import { Painter } from "./painter.js";

export const TRAITS = { turn: ["Turn", "R"], posture: ["Flip", "F"], hold: ["One or two", "T"] };
export const STEPS = { ArrowLeft: "←", ArrowUp: "↑", ArrowDown: "↓", ArrowRight: "→" };
const WOOD = [0.93, 0.76, 0.54];

function button(label, react, { pressed, key, name, piece, warning } = {}) {
  const made = element("button", { onclick: react }, label);
  made.dataset.name = name ?? label;
  if (name) made.ariaLabel = name;
  if (pressed !== undefined) made.ariaPressed = String(pressed);
  if (key) made.append(element("kbd", { ariaHidden: "true" }, key));
  if (piece) made.prepend(picture(piece));
  if (warning) Object.assign(made, { className: "risky", title: warning });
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
  const { offer, move, isNudging, alternatives } = choice;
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
  // The large button is enough for a move that has no alternative.
  const isOnly = alternatives.length === 1 && alternatives[0] === move && !offer.spots.length;
  const acts = (isOnly && !move.piece ? [] : alternatives).map((act) => {
    const toggle = () =>
      chooser.change(() =>
        act === move && !act.arrow && offer.spots.length
          ? choice.select(offer.spots[offer.start])
          : choice.select(act),
      );
    const { label, words, piece, warning } = act;
    return button(label || words, toggle, { piece, warning, pressed: act === move });
  });
  const mode = () => chooser.change(() => choice.reset(!isNudging));
  const label = isNudging ? "Do not nudge" : "Nudge first";
  const nudges = offer.acts.some((act) => act.is_nudge)
    ? [button(label, mode, { pressed: isNudging })]
    : [];
  return [
    [...steps, ...turns],
    ...named,
    ...(offer.spots.length && !isNudging ? [[...acts, ...nudges]] : [acts, nudges]),
  ].filter((row) => row.length);
}

function adviceIn({ agent, chance }) {
  const times = Math.max(1, Math.round(100 * chance));
  const habit = ` Its policy picks this move ${times} in 100 times, whether or not it holds.`;
  return `This is what ${agent} would do.${chance === null ? "" : habit}`;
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

  const confirm = byId("confirm");
  const named = choice.spot ? "Place it" : move?.confirm || move?.label || move?.words;
  Object.assign(confirm, { textContent: named ?? "Click a block", disabled: !move });
  confirm.classList.toggle("risky", Boolean(move?.warning));
  const doing = [choice.spot && choice.stance?.words, move?.words].filter(Boolean);
  const parts = [move?.note, ...doing.map((part) => `${part}.`), move?.balance];
  say("chosen", parts.filter(Boolean).join(" "));
  say("warning", move?.warning);
  say("advice", advised && advised === move && adviceIn(offer.advice));
  byId("details").replaceChildren(...offer.details.map((each) => element("li", {}, each)));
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
    const wordsOf = ({ words, warning }) => (warning ? `Risky: ${words}` : words);
    list.replaceChildren(...entries.map((entry) => element("option", {}, wordsOf(entry))));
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
