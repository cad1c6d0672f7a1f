// What each kind of finding is called, and what can be done about it.

export const FINDINGS = {
  inconsistent: ["Inconsistent labels", "Decide which label this form should have, then relabel the rest."],
  annotator: ["Annotator differs", "Agree on the guideline for this form."],
  overfit: ["Model ignores the words", "Add training queries of this form for its rarer labels."],
  underfit: ["Model misses a form", "Add training queries of this form."],
  overlap: ["Labels overlap", "Merge the two labels, redefine them, or allow both."],
  paraphrase: ["Wording sways the label", "Add queries so that each wording has every label."],
  lone_error: ["Lone error", "The model is unsteady here. Test it with other words in the slot."],
  unlabelled: ["Not labelled yet", "Label a few queries of this form."],
  narrow_label: ["Narrow label", "Add queries that say it in other ways."],
  slot_decides: ["A word decides", "Nothing is wrong: the mixed labels follow the slot's word."],
};

export const findingTitle = (kind) => FINDINGS[kind]?.[0] ?? kind;
