// A part of a page that shows one answer of the API, and stays true to the address and the analysis.
import { notify, watch } from "./address.js";
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { sentence } from "./text.js";

let epoch = 0;

/** Ask again for all that is shown. What has not changed is not drawn again. */
export function refresh() {
  epoch += 1;
  notify();
}

/** Several parts may fail for one cause, which is then told once. */
function tellFailuresOnce() {
  const told = new Set();
  for (const failure of document.querySelectorAll(".failure")) {
    failure.hidden = told.has(failure.textContent);
    told.add(failure.textContent);
  }
}

/** Fill `node` with `draw(answer)`. `url` is asked at each change, and gives nothing when the node is to be hidden. */
export function view(node, url, draw) {
  let [asked, drawn] = [null, null];

  function show(answer, children) {
    const focusable = () => [...node.querySelectorAll("a, button, input")];
    const focused = focusable().indexOf(document.activeElement);
    drawn = answer;
    fill(node, children);
    tellFailuresOnce();
    focusable()[focused]?.focus({ preventScroll: true });
  }

  async function load(address, request) {
    node.ariaBusy = "true";
    const answer = await get(address).catch((error) => error);
    if (request !== asked) return;
    const text = address + JSON.stringify(answer);
    if (answer instanceof Error) show(null, h("p.notice.bad.failure", { role: "alert" }, sentence(answer.message)));
    else if (text !== drawn) show(text, draw(answer));
    node.ariaBusy = "false";
    if (answer.current === false) setTimeout(() => request === asked && load(address, request), 1500);
  }

  const stop = watch((isForward) => {
    if (asked && !node.isConnected) return stop();
    const address = url(isForward);
    const request = `${epoch} ${address}`;
    node.hidden = !address;
    if (request === asked) return;
    asked = request;
    if (address) load(address, request);
    else show(null, []);
  });
  return node;
}
