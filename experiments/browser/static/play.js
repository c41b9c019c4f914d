// A game in progress. The server may be several steps ahead, and each is shown in turn.

import * as board from "./board.js";
import { chooser } from "./chooser.js";
import { byId, isFocusLost, notice, say, single } from "./dom.js";
import { ask, command, download } from "./server.js";
import { stage } from "./stage.js";

let news;
// What is on show: a frame of a deal.
let shown = { deal: null, frame: null };
let [isCatchingUp, settled] = [false, null];

const complain = (error) => notice(error.message);

function show(frame) {
  stage.show(frame);
  board.showScores(news, frame);
  board.showCaption(news, frame.step);
  board.showLog(news, frame.step);
}

async function advance() {
  const { deal, log } = news;
  const isNew = shown.deal !== deal;
  const step = isNew ? log.length : shown.frame.step + 1;
  const frame = await ask("frame", { step }).catch((error) => {
    if (deal === news.deal) throw error; // Otherwise the step went with its game.
  });
  if (deal !== news.deal) return;
  if (!isNew) {
    const { seat } = log[frame.step - 1];
    board.announceMover(news, seat);
    board.showCaption(news, frame.step, true);
    await stage.play(frame, seat);
  }
  shown = { deal, frame };
  if (deal === news.deal) show(frame);
}

function settle() {
  const { frame } = shown;
  const situation = [news.deal, frame.step, news.fault].join();
  if (situation === settled) return;
  settled = situation;
  byId("again").hidden = !(news.ending || news.fault);
  byId("panel").scrollTo(0, 0);
  if (news.fault) {
    chooser.close();
    board.announce(["The game cannot go on"], `${news.fault} You can still save it.`);
  } else if (news.ending) board.announceResult(news, frame);
  else if (news.people.includes(frame.mover)) {
    board.announceMover(news, frame.mover);
    board.showFalls(news, frame.mover);
    chooser.open(news, frame);
  } else board.announceMover(news, frame.mover, "Thinking…");
  if (!byId("again").hidden && isFocusLost()) byId("headline").focus();
}

async function catchUp() {
  if (isCatchingUp) return;
  isCatchingUp = true;
  try {
    while (shown.deal !== news.deal || shown.frame.step < news.log.length) {
      chooser.close();
      byId("again").hidden = true;
      say("fell", "");
      await advance();
    }
    settle();
  } catch (error) {
    complain(error);
  }
  isCatchingUp = false;
}

async function deal() {
  const opponent = byId("opponent").value;
  byId("leaving").close();
  byId("opponent").blur(); // Or else it would take the keys that make a move.
  await command("deal", { deal: news.deal, step: news.log.length, opponent });
}

function showOpponent() {
  const options = news.opponents.map(([name, label]) => new Option(label, name));
  byId("opponent").replaceChildren(...options);
  byId("opponent").value = news.opponent;
  byId("strength").hidden = options.length < 2;
}

export function play() {
  for (const each of document.querySelectorAll(".playing")) each.hidden = false;
  const react = (id, act) =>
    (byId(id).onclick = single(async () => {
      try {
        await act();
      } catch (error) {
        complain(error);
      }
    }));
  const leave = () => (news.log.length > news.saved ? byId("leaving").showModal() : deal());
  react("deal", leave);
  react("again", leave);
  byId("opponent").onchange = byId("deal").onclick;
  byId("leaving").onclose = showOpponent;
  react("save", () => download("save"));
  react("stay", () => byId("leaving").close());
  react("discard", deal);
  react("save-and-deal", () => download("save").then(deal));
  return (latest) => {
    const isNew = latest.deal !== news?.deal;
    if (news && isNew) stage.interrupt();
    news = latest;
    if (isNew) showOpponent();
    byId("save").disabled = !news.log.length;
    catchUp();
  };
}
