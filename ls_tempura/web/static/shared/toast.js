// Sentences at the foot of the page about what was just done.
import { byId, fill, h } from "./dom.js";

const SHOWN_FOR = 10_000;
const [complaint, news] = [h("div"), h("div")];
let timer;

export function say(...content) {
  clearTimeout(timer);
  fill(news, h("p.toast", content));
  timer = setTimeout(() => fill(news), SHOWN_FOR);
}

/** A failure stays until it is closed. It takes away the last good news, but later news does not replace it. */
export function complain(error) {
  fill(news);
  fill(complaint, h("p.toast.bad", error.message, h("button", { onclick: withdraw }, "Close")));
}

/** Take away the complaint, once its cause is dealt with. */
export const withdraw = () => fill(complaint);

fill(byId("said"), complaint, news);
