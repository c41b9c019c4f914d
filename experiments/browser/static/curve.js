// A policy's value over a game, as a chart.

import { byId, css, say } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [330, 120, 8];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function showCurve(news, step, goTo) {
  const { curves, decisive, note } = news.values;
  say("no-curve", note);
  byId("curves").hidden = !curves;
  if (!curves) return;
  const x = (at) => MARGIN + (at / news.log.length) * (WIDTH - 2 * MARGIN);
  const y = (value) => HEIGHT / 2 - value * (HEIGHT / 2 - MARGIN);
  const line = (x1, y1, x2, y2, stroke) => shape("line", { x1, y1, x2, y2, stroke });
  const player = ({ seats }) => news.players[seats[0]];
  const drawn = curves.map((curve) =>
    shape("polyline", {
      points: curve.points.map(([at, value]) => `${x(at)},${y(value)}`).join(" "),
      stroke: css(player(curve).colour, 1.2),
      fill: "none",
      "stroke-width": 1.6,
    }),
  );
  const band = decisive && {
    x: x(decisive.from),
    width: Math.max(2, x(decisive.to) - x(decisive.from)),
    height: HEIGHT,
    fill: "#ffc85744",
  };
  const chart = byId("curve");
  chart.replaceChildren(
    ...(decisive ? [shape("rect", band)] : []),
    line(MARGIN, y(0), WIDTH - MARGIN, y(0), "#47566a"),
    shape("text", { x: MARGIN, y: 13 }, "+1, a win"),
    shape("text", { x: MARGIN, y: HEIGHT - 6 }, "−1, a loss"),
    ...drawn,
    line(x(step), 0, x(step), HEIGHT, "#f5f5f5"),
  );
  chart.onclick = ({ clientX, clientY }) => {
    const at = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
    goTo(((at.x - MARGIN) / (WIDTH - 2 * MARGIN)) * news.log.length);
  };
  byId("decisive").hidden = !decisive;
  say("why", decisive?.why ?? "This game has no winner and loser, so no move has decided it.");
}
