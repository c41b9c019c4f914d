// The game in words: scores, the caption, the log and the result.

import { byId, chip, element, say } from "./dom.js";
import { add } from "./geometry.js";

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
  byId("rules-text").replaceChildren(...news.rules.map((text) => element("p", {}, text)));
  byId("score").textContent = `${news.score}:`;
}

/** A note such as "Player 1 holds" stands beside that player's score. */
export function showScores(news, frame) {
  const isOver = hasEnded(news, frame);
  byId("turn").textContent = isOver ? "Game over" : `Turn ${frame.turn + 1}`;
  const isAbout = ([label], { name }) => label.startsWith(`${name} `);
  const rows = frame.scores.map((score, seat) => {
    const player = news.players[seat];
    const className = !isOver && seat === frame.mover ? "mover" : "";
    const name = [nameOf(news, seat), player.team].filter(Boolean).join(", ");
    const own = frame.notes
      .filter((note) => isAbout(note, player))
      .map((note) => `,${note.join(" ").slice(player.name.length)}`);
    return element("li", { className }, chip(player), `${name}: `, element("b", {}, score), ...own);
  });
  byId("players").replaceChildren(...rows);
  const common = frame.notes.filter((note) => !news.players.some((each) => isAbout(note, each)));
  byId("notes").replaceChildren(...common.map((note) => element("li", {}, note.join(": "))));
}

function told(news, seat, lines) {
  return [chip(news.players[seat]), `${nameOf(news, seat)}: ${lines.join(" ")}`];
}

/** The log's words for a step, which counts from 1. While it moves, they do not say how it ends. */
export function showCaption(news, step, isMoving = false) {
  const entry = news.log[step - 1];
  const lines = entry?.caption.slice(0, isMoving ? 1 : undefined);
  byId("caption").replaceChildren(...(entry ? told(news, entry.seat, lines) : [WELCOME]));
}

/** What fell in a seat's last move or since, which the bar may not have shown for long. */
export function showFalls(news, seat) {
  const own = news.log.findLastIndex((entry) => entry.seat === seat);
  const falls = news.log.slice(Math.max(0, own)).filter((entry) => entry.fell);
  say("fell", falls.map((entry) => told(news, entry.seat, entry.lines)[1]).join(" "));
}

/** A mover's own gain stands in the heading, and those of others under the words. */
function logItem(news, heading, lines, gains, mover) {
  const signed = (gain) => `${gain > 0 ? "+" : "−"}${Math.abs(gain)}`;
  const others = gains.flatMap((gain, seat) =>
    gain && seat !== mover ? `${news.players[seat].name} ${signed(gain)}` : [],
  );
  const own = gains[mover] ? [element("b", { title: news.score }, signed(gains[mover]))] : [];
  const scored = others.length ? [`${news.score}: ${others.join(", ")}.`] : [];
  const paragraphs = [lines.join(" "), ...scored].map((words) => element("p", {}, words));
  return element("li", {}, ...heading, ...own, ...paragraphs);
}

/** The turns up to a step, with the latest first. */
export function showLog(news, step) {
  const turns = [];
  for (const { seat, turn, lines, gains } of news.log.slice(0, step)) {
    if (!lines.length && !gains.some(Boolean)) continue;
    const last = turns.at(-1);
    if (last?.seat === seat && last.turn === turn) {
      Object.assign(last, { lines: [...last.lines, ...lines], gains: add(last.gains, gains) });
    } else turns.push({ seat, turn, lines, gains });
  }
  const items = turns.reverse().map(({ seat, turn, lines, gains }) => {
    const heading = [chip(news.players[seat]), `Turn ${turn + 1}: ${nameOf(news, seat)}`];
    return logItem(news, heading, lines, gains, seat);
  });
  const { words, gains } = news.opening;
  if (words || gains.some(Boolean)) items.push(logItem(news, ["The deal"], [words], gains));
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

function verdict(news, seats) {
  const { winners } = news.ending;
  if (!winners.length) return "Nobody wins";
  if (winners.length === seats) return "It is a draw";
  if (winners.length === 1 && isAlone(news, winners[0])) return "You win";
  const names = winners.map((seat) => nameOf(news, seat)).join(" and ");
  const { team } = news.players[winners[0]];
  return team ? `${team} wins: ${names}` : `${names} ${winners.length > 1 ? "win" : "wins"}`;
}

export function announceResult(news, frame) {
  const [{ winners, reason }, headline] = [news.ending, verdict(news, frame.scores.length)];
  announce([...winners.map((seat) => chip(news.players[seat])), headline], reason);
  showCaption(news, frame.step);
  byId("caption").append(` ${headline}.`);
}
