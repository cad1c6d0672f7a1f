import { get, post } from "./api.js";
import { h } from "./dom.js";
import { complain, say } from "./toast.js";

export const tellOfTab = ({ url }) =>
  say("The tab is in Label Studio.", h("a", { href: url, target: "_blank" }, "Open it"));

async function addTab({ filtered, ...group }) {
  const shown = filtered && (await get(filtered, { format: "ids" }));
  const ids = shown ? shown.rows.flatMap(({ id, repeats = [] }) => [id, ...repeats]) : null;
  return post("tabs", { ...group, ids });
}

/**
 * Make `button` add a Label Studio tab for `group()`: a `{pattern}` or a `{cluster}`. A file's page has no such button.
 * If the group has the address of a `filtered` list, the tab holds only that list's queries.
 */
export function sendsTab(button, group) {
  button?.addEventListener("click", async () => {
    button.ariaBusy = "true";
    await addTab(group()).then(tellOfTab, complain);
    button.ariaBusy = "false";
  });
}
