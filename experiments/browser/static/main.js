// The page starts here. The server's news says whether it is a game or a replay.

import { showAbout } from "./board.js";
import { byId, notice } from "./dom.js";
import { play } from "./play.js";
import { review } from "./review.js";
import { listen } from "./server.js";
import { stage } from "./stage.js";

let [hear, server] = [null, null];

byId("show-rules").onclick = () => byId("rules").showModal();
listen(
  (news) => {
    // Another command may have taken the port since this page was opened.
    if ((server ??= news.server) !== news.server) return location.reload();
    stage.about = news;
    showAbout(news);
    hear ??= news.people ? play() : review();
    return hear(news);
  },
  (error) => notice(error.message),
);
