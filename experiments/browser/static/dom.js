// Building the page. Every word goes in as text, and never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const css = (colour, light = 1) =>
  `rgb(${colour.map((part) => Math.round(255 * Math.min(1, part * light))).join(" ")})`;

export function chip(player) {
  const made = element("span", { className: "chip" });
  made.style.background = css(player.colour);
  return made;
}

/** Show a paragraph if it has something to say. */
export function say(id, text) {
  Object.assign(byId(id), { textContent: text || "", hidden: !text });
}

/** A click handler that ignores the second half of a double click, which may land on a new button. */
export const single = (react) => (event) => event.detail > 1 || react(event);

/** As when what had the focus has been hidden. */
export const isFocusLost = () =>
  document.activeElement === document.body || Boolean(document.activeElement.closest("[hidden]"));

let fading;

/** A few words over the table, for a few seconds. */
export function notice(text) {
  say("notice", text);
  clearTimeout(fading);
  fading = setTimeout(() => say("notice", ""), 5000);
}

/** Whether a key is meant for the table, and not for a field, a dialog or the browser. */
export const isForTable = (event) =>
  !(
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.closest("input, select, dialog")
  );
