// One sentence at the foot of the page about what was just done.
import { byId, fill, h } from "./dom.js";

const SHOWN_FOR = 10_000;
let timer;

export function say(...content) {
  clearTimeout(timer);
  fill(byId("said"), h("p.toast", content));
  timer = setTimeout(() => fill(byId("said")), SHOWN_FOR);
}

/** A failure stays until it is closed. */
export function complain(error) {
  clearTimeout(timer);
  fill(byId("said"), h("p.toast.bad", error.message, h("button", { onclick: () => fill(byId("said")) }, "Close")));
}
