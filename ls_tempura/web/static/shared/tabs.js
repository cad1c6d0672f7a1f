import { post } from "./api.js";
import { h } from "./dom.js";
import { complain, say } from "./toast.js";

/** Make `button` add a Label Studio tab for `group()`: a `{pattern}` or a `{cluster}`. A file's page has no such button. */
export function sendsTab(button, group) {
  button?.addEventListener("click", async () => {
    button.ariaBusy = "true";
    const tell = ({ url }) => say("The tab is in Label Studio.", h("a", { href: url, target: "_blank" }, "Open it"));
    await post("tabs", group()).then(tell, complain);
    button.ariaBusy = "false";
  });
}
