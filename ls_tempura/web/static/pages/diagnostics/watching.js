// A slow request from a dialog. The dialog shows how far it is, and closing the dialog cancels it.
import { get, post, route, send } from "../../shared/api.js";
import { fill, h } from "../../shared/dom.js";
import { progress } from "../../shared/progress.js";
import { refresh } from "../../shared/view.js";

export async function watched(form, path, body) {
  const [dialog, shown, job] = [form.closest("dialog"), h("div"), crypto.getRandomValues(new Uint32Array(2)).join("-")];
  const draw = (step) => fill(shown, progress({ progress: { ...step, stage: `${step.stage} (${step.seconds} s)` } }));
  const timer = setInterval(() => get("sets/job", { job }).then(draw, () => {}), 500);
  const listening = new AbortController();
  const cancelled = new Promise((_, reject) => {
    function cancel() {
      // The work may have ended just before, so the list is read again.
      send("DELETE", route("sets/job", { job }), {}, { keepalive: true }).then(refresh, () => {});
      reject(new DOMException("Cancelled.", "AbortError"));
    }
    dialog.addEventListener("close", cancel, { signal: listening.signal });
  });
  form.querySelector(".actions").before(shown);
  dialog.setAttribute("closedby", "closerequest"); // a stray click beside it cancels nothing
  try {
    return await Promise.race([post(route(path, { job }), body), cancelled]);
  } finally {
    clearInterval(timer);
    listening.abort();
    shown.remove();
    dialog.setAttribute("closedby", "any");
  }
}
