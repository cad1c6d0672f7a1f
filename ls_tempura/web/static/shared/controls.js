// The choice between a project's controls, where several classify its text.
import { get, send } from "./api.js";
import { fill, h } from "./dom.js";
import { complain } from "./toast.js";

/** Fill `node` with a button for each control, if there is a choice. `path` is the source's route for its control. */
export function offerControls(node, path) {
  function draw({ control, controls }) {
    const pick = (name) => send("PUT", path, { control: name }).then(() => draw({ control: name, controls }), complain);
    const choice = (name) => h("button", { ariaPressed: String(name === control), onclick: () => pick(name) }, name);
    fill(node, h("p.row", "The project has several controls. Take the labels from", controls.map(choice)));
    node.hidden = controls.length < 2;
  }
  node.hidden = true;
  get(path).then(draw, () => {}); // the source's own error says why Label Studio cannot be asked
  return node;
}
