// Verdicts on a file's queries that are stored for another file, such as the same one under its former name.
import { get, post } from "./api.js";
import { fill, h } from "./dom.js";
import { counted } from "./text.js";
import { complain, say } from "./toast.js";

/** Fill `node` with an offer to take them over, if there are any. */
export function offerStrays(node) {
  function offer({ id, title, actions, followed }) {
    const whose = followed ? `the source ${title}, which would lose them` : `another file, named ${title}`;
    const taken = () => (say(`Took over the verdicts of ${title}.`), offerStrays(node));
    return h(
      "p.notice.offer",
      h("span", `Verdicts on these queries (${counted(actions, "action")}) are stored for ${whose}.`),
      h(
        "button",
        { onclick: ({ detail }) => detail < 2 && post("strays", { id }).then(taken, complain) },
        "Take them over",
      ),
    );
  }
  get("strays").then(({ strays }) => (fill(node, strays.map(offer)).hidden = !strays.length), complain);
}
