import { state } from "./address.js";
import { post } from "./api.js";
import { confirm } from "./confirm.js";
import { h } from "./dom.js";
import { complain, say } from "./toast.js";

const UNFILTERED = "A tab cannot follow this page's search and filters, so it will hold more queries than are shown.";

export const tellOfTab = ({ url }) =>
  say("The tab is in Label Studio.", h("a", { href: url, target: "_blank" }, "Open it"));

/**
 * Make `button` add a Label Studio tab for `group()`: a `{pattern}` or a `{cluster}`. A file's page has no such button.
 * If one of the page's `filters` is set, the user is first told that the tab ignores it.
 */
export function sendsTab(button, group, filters) {
  button?.addEventListener("click", async () => {
    const isFiltered = filters.some((name) => state[name]);
    if (isFiltered && !(await confirm("Send the whole group?", UNFILTERED, "Send all"))) return;
    button.ariaBusy = "true";
    await post("tabs", group()).then(tellOfTab, complain);
    button.ariaBusy = "false";
  });
}
