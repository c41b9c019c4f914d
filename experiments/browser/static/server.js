// Talking to the server.

async function reply(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is Teeter still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const post = (name, body) => reply(name, { method: "POST", body: JSON.stringify(body) });

export const ask = async (name, query) =>
  (await reply(`${name}?${new URLSearchParams(query)}`)).json();

export const command = async (name, body) => (await post(name, body)).json();

export async function download(name) {
  const response = await post(name, {});
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
}

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));

/** Hear each edition of the news, for as long as the page is open. */
export async function listen(hear, complain) {
  for (let edition = -1; ;) {
    // A browser allows only a few connections to a server, so tabs that are out of sight keep none.
    if (document.hidden) {
      await new Promise((wake) =>
        document.addEventListener("visibilitychange", wake, { once: true }),
      );
    }
    const news = await ask("news", { edition }).catch(complain);
    if (news && news.edition !== edition) hear(news);
    edition = news?.edition ?? -1;
    if (!news) await sleep(2);
  }
}
