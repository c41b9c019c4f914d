// The game in words: scores, the caption, the log and the result.

import { byId, chip, element } from "./dom.js";

const WELCOME = "Drag the table to look around. The rules are at the top.";

const isAlone = (news, seat) => news.people?.length === 1 && news.people[0] === seat;

export function nameOf(news, seat) {
  const { name, agent } = news.players[seat];
  const who = isAlone(news, seat) ? "you" : news.people?.includes(seat) ? "" : agent;
  return who ? `${name} (${who})` : name;
}

export const hasEnded = (news, frame) => Boolean(news.ending) && frame.step === news.log.length;

export function showAbout(news) {
  document.title = [news.file, news.title, "Teeter"].filter(Boolean).join(" · ");
  byId("title").textContent = news.file ? `${news.title}: ${news.file}` : news.title;
  byId("rules-title").textContent = `The rules of ${news.title}`;
  const rules = [...news.rules, ...(news.score ? [`The scores count ${news.score}.`] : [])];
  byId("rules-text").replaceChildren(...rules.map((text) => element("p", {}, text)));
}

export function showScores(news, frame) {
  const isOver = hasEnded(news, frame);
  byId("turn").textContent = isOver ? "Game over" : `Turn ${frame.turn + 1}`;
  const rows = frame.scores.map((score, seat) => {
    const player = news.players[seat];
    const className = !isOver && seat === frame.mover ? "mover" : "";
    const name = [nameOf(news, seat), player.team].filter(Boolean).join(", ");
    return element("li", { className }, chip(player), name, element("b", {}, ` ${score}`));
  });
  byId("players").replaceChildren(...rows);
  byId("notes").replaceChildren(...frame.caption.map((note) => element("li", {}, note.join(": "))));
}

/** The words of a step, which counts from 1. */
export function showCaption(news, step) {
  const entry = news.log[step - 1];
  byId("caption").replaceChildren(
    ...(entry ? [chip(news.players[entry.seat]), entry.words] : [WELCOME]),
  );
}

/** The turns up to a step, with the latest first. */
export function showLog(news, step) {
  const turns = [];
  for (const { seat, turn, lines } of news.log.slice(0, step)) {
    if (!lines.length) continue;
    const last = turns.at(-1);
    if (last?.seat === seat && last.turn === turn) last.lines.push(...lines);
    else turns.push({ seat, turn, lines: [...lines] });
  }
  const items = turns.reverse().map(({ seat, turn, lines }) => {
    const heading = `Turn ${turn + 1}: ${nameOf(news, seat)}`;
    return element("li", {}, chip(news.players[seat]), heading, element("p", {}, lines.join(" ")));
  });
  byId("log").replaceChildren(...items);
  byId("history").hidden = !items.length;
}

export function announce(headline, sentence = "", facts = []) {
  byId("headline").replaceChildren(...headline);
  byId("sentence").textContent = sentence;
  byId("facts").replaceChildren(...facts.map((fact) => element("li", {}, fact)));
}

export function announceMover(news, seat, sentence, facts) {
  const words = isAlone(news, seat) ? "Your move" : `${nameOf(news, seat)} to move`;
  announce([chip(news.players[seat]), words], sentence, facts);
}

export function announceResult(news) {
  const { winners, reason } = news.ending;
  const names = winners.map((seat) => nameOf(news, seat)).join(" and ") || "Nobody";
  const isOwn = winners.length === 1 && isAlone(news, winners[0]);
  const headline = isOwn ? "You win" : `${names} ${winners.length > 1 ? "win" : "wins"}`;
  announce([...winners.map((seat) => chip(news.players[seat])), headline], reason);
  byId("caption").textContent = `${reason} ${headline}.`;
}
