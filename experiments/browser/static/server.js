// Talking to the server.

import { say } from "./dom.js";

// s. A request that has had no answer for this long is sent again. News may take twenty seconds,
// and an agent's advice minutes.
const PATIENCE = { GET: 30, POST: 300 };
const NO_ANSWER = "The server does not answer. Is Teeter still running?";

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));

/** The server's last word on a request. */
class Refusal extends Error {}

// What is wrong with each request that is being tried again.
const troubles = new Map();

function noteTrouble(request, words) {
  if (words) troubles.set(request, words);
  else troubles.delete(request);
  say("trouble", troubles.size && `${[...troubles.values()][0]} Trying again…`);
}

/** Send a request until it is answered. Each names its position, so none can take effect twice. */
async function insist(request) {
  for (let tries = 0; ; tries += 1) {
    try {
      const answer = await request(tries);
      noteTrouble(request);
      return answer;
    } catch (error) {
      const isFinal = error instanceof Refusal;
      noteTrouble(request, !isFinal && (error.cause === "server" ? error.message : NO_ANSWER));
      if (isFinal) throw Object.assign(error, { wasRepeated: tries > 0 });
      await sleep(Math.min(2, 0.25 * 2 ** tries));
    }
  }
}

/** A fault in the server is final, unless the page cannot go on without the answer. */
async function reply(path, { method = "GET", body, isNeeded = true } = {}) {
  const signal = AbortSignal.timeout(1000 * PATIENCE[method]);
  const response = await fetch(path, { method, body: JSON.stringify(body), signal });
  if (response.ok) return response;
  if (response.status > 500) throw new Error(); // As from a tunnel that has lost the server.
  const words = await response.text();
  throw response.status === 500 && isNeeded
    ? new Error(words, { cause: "server" })
    : new Refusal(words);
}

const get = async (name, query) => (await reply(`${name}?${new URLSearchParams(query)}`)).json();
const post = (name, body) => reply(name, { method: "POST", body, isNeeded: name === "offer" });

export const ask = (name, query) => insist(() => get(name, query));
export const command = (name, body) => insist(async () => (await post(name, body)).json());

export async function download(name) {
  const response = await insist(() => post(name, {}));
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
}

/** Hear each edition of the news, for as long as the page is open. */
export async function listen(hear, complain) {
  for (let edition = -1; ;) {
    // A browser allows only a few connections to a server, so tabs that are out of sight keep none.
    if (document.hidden) {
      await new Promise((wake) =>
        document.addEventListener("visibilitychange", wake, { once: true }),
      );
    }
    // After a failure it asks for any edition, which is answered at once.
    const latest = (tries) => get("news", { edition: tries ? (edition = -1) : edition });
    const news = await insist(latest).catch(complain);
    if (news && news.edition !== edition) hear(news);
    edition = news?.edition ?? -1;
    if (!news) await sleep(2);
  }
}
