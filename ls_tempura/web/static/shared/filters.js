// The selects that filter queries by label or by prediction.
import { offer } from "./address.js";
import { get } from "./api.js";
import { hasLabels, hasPredictions } from "./columns.js";
import { watchLabels } from "./picker.js";
import { complain } from "./toast.js";

const NEED_LABELS = ".labelled, [data-param=objective] :is([value=errors], [value=labels])";

/** Each `select.labels` and `select.predictions` offers those that queries have, which need not be the same. */
watchLabels(async () => {
  for (const control of document.querySelectorAll(NEED_LABELS)) control.hidden = !hasLabels();
  for (const control of document.querySelectorAll(".predicted")) control.hidden = !hasPredictions();
  const found = await get("stats", { pattern: "..." }).catch(complain);
  for (const kind of found ? ["labels", "predictions"] : []) {
    const choices = Object.keys(found[kind]).map((name) => [name, name]);
    for (const select of document.querySelectorAll(`select.${kind}`)) offer(select, choices.sort());
  }
});
