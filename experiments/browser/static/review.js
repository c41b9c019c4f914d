// Stepping through a stored game.

import * as board from "./board.js";
import { showCurve } from "./curve.js";
import { byId, isForTable, notice } from "./dom.js";
import { clamp } from "./geometry.js";
import { ask, sleep } from "./server.js";
import { stage } from "./stage.js";

// s. How long Play dwells on each step once it has been shown.
const DWELL = 0.35;

let [news, frame] = [null, null];
// The step that is on show or on its way, and how often the person has asked for one.
let [wanted, requests, isRunning] = [0, 0, false];

function showTransport() {
  byId("run").textContent = isRunning ? "Pause" : "Play";
  byId("slider").value = byId("step").value = wanted;
  byId("previous").disabled = wanted === 0;
  byId("next").disabled = wanted === news.log.length;
  showCurve(news, wanted, jump);
}

let remembering;

/** The address keeps the step for a reload. Browsers limit how often it may change. */
function rememberSoon() {
  clearTimeout(remembering);
  remembering = setTimeout(() => history.replaceState(null, "", `#step=${wanted}`), 100);
}

function showWords() {
  board.showScores(news, frame);
  board.showCaption(news, frame.step);
  board.showLog(news, frame.step);
  if (board.hasEnded(news, frame)) board.announceResult(news, frame);
  else board.announceMover(news, frame.mover);
}

/** Says whether it got there before the person asked for something else. */
async function goTo(step, withMotions = false) {
  const request = ++requests;
  wanted = clamp(Math.round(step) || 0, 0, news.log.length);
  showTransport();
  try {
    for (const each of withMotions && frame?.step !== wanted - 1
      ? [wanted - 1, wanted]
      : [wanted]) {
      const next = await ask("frame", { step: each });
      if (request === requests && withMotions && each === wanted) {
        board.showCaption(news, each, true);
        await stage.play(next, news.log[each - 1].seat);
      }
      if (request !== requests) return false;
      stage.show((frame = next));
      showWords();
    }
    rememberSoon();
    return true;
  } catch (error) {
    notice(error.message);
    pause();
    return false;
  }
}

function pause() {
  isRunning = false;
  showTransport();
}

function jump(step, withMotions = false) {
  isRunning = false;
  return goTo(step, withMotions);
}

async function run() {
  if (isRunning) return pause();
  isRunning = true;
  if (wanted === news.log.length && !(await goTo(0))) return undefined;
  while (isRunning && wanted < news.log.length) {
    if (!(await goTo(wanted + 1, true))) return undefined;
    const request = requests;
    if (wanted < news.log.length) await sleep(DWELL / Math.min(3, stage.speed));
    if (request !== requests) return undefined;
  }
  return pause();
}

const stepInAddress = () => Number(new URLSearchParams(location.hash.slice(1)).get("step"));

export function review() {
  addEventListener("hashchange", () => jump(stepInAddress()));
  const forward = () => wanted < news.log.length && jump(wanted + 1, true);
  const back = () => jump(wanted - 1);
  byId("transport").hidden = false;
  byId("run").onclick = run;
  byId("next").onclick = forward;
  byId("previous").onclick = back;
  byId("slider").oninput = byId("step").onchange = ({ target }) => jump(Number(target.value));
  byId("decisive").onclick = () => jump(news.values.decisive.to, true);
  addEventListener(
    "keydown",
    (event) => isForTable(event) && { ArrowRight: forward, ArrowLeft: back }[event.key]?.(),
  );
  return (latest) => {
    news = latest;
    byId("slider").max = byId("step").max = news.log.length;
    byId("steps").textContent = `of ${news.log.length}`;
    if (!requests) return goTo(stepInAddress());
    showCurve(news, wanted, jump);
    return frame && showWords();
  };
}
