// A question before something that should not happen by one stray click.
import { h } from "./dom.js";

/** Resolves to whether the button named `action` was pressed. Cancel has the focus. */
export function confirm(question, explanation, action) {
  const buttons = h("div.row.actions", h("button", "Cancel"), h("button.primary", { value: "yes" }, action));
  const form = h("form", { method: "dialog" }, h("h2", question), h("p", explanation), buttons);
  const dialog = document.body.appendChild(h("dialog", { ariaLabel: question }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
