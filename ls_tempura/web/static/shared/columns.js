// The columns that several tables have.
import { h } from "./dom.js";
import { amount, errorRate, mix } from "./glyphs.js";
import { source } from "./source.js";
import { label, marked, number, slotWords, template } from "./text.js";

export const hasLabels = () => source.counts.labelled > 0;
export const hasPredictions = () => source.has_model || hasLabels();
export const modelNote = () => `Model: ${source.has_model ? `“${source.model}”` : "ls-tempura, held out"}`;

export const figure = (title, column, hint) => ({
  title,
  hint,
  kind: "figure",
  sort: `-${column}`,
  cell: (row) => number(row[column]),
});

export const coverage = {
  title: "Queries",
  kind: "size",
  sort: "-coverage",
  cell: (row, { largest, rows }) => amount(row.coverage, largest ?? Math.max(...rows.map((one) => one.coverage))),
};

export const example = (row) => h("p.beneath.example", { title: row.example }, h("bdi", row.example));

/** A template as `cell` draws it, with its slots' words. Its example has a column where there are no labels to show. */
export function ofTemplates(cell, sort) {
  const words = (row) => row.slot_words && h("p.beneath", { title: row.slot_words }, slotWords(row.slot_words));
  const main = (row) => [cell(row), hasPredictions() && example(row), words(row)];
  return [
    { title: hasPredictions() ? "Template and example" : "Template", kind: "main", sort, cell: main },
    !hasPredictions() && { title: "Example", kind: "sample", cell: (row) => marked(row.example) },
  ];
}

export const errors = () => ({
  title: "Errors",
  hint: "The share of labels that differ from the predictions",
  note: modelNote(),
  kind: "size",
  sort: "-error_rate",
  cell: (row) => errorRate(row.error_rate),
});

const spread = (title, column, sort, hint) => ({
  title,
  sort,
  hint,
  kind: "spread",
  cell: (row) => mix(row[column], row[sort], title, () => template(row.template)),
});

/** What is known of a template's labels. Only a list that has them for every row can be sorted by them. */
export function statistics(isSortable) {
  const all = [
    hasLabels() && errors(),
    hasLabels() && spread("Labels", "labels", "purity", "Sorts by how mixed the labels are"),
    hasPredictions() && spread("Predictions", "predictions", "agreement", "Sorts by how mixed the predictions are"),
  ];
  return all.map((column) => column && { ...column, sort: isSortable ? column.sort : undefined });
}

function prediction(row) {
  const isWrong = row.label && row.prediction && row.label !== row.prediction;
  return isWrong
    ? h("span.wrong", h("span", { role: "img", ariaLabel: "Differs from the label:" }, "≠"), label(row.prediction))
    : label(row.prediction);
}

export const ofQueries = (cell = (row) => marked(row.text, row.marks)) => [
  { title: "Query", kind: "main", sort: "text", cell },
  hasLabels() && { title: "Label", kind: "name", sort: "label", cell: (row) => label(row.label) },
  hasPredictions() && { title: "Prediction", note: modelNote(), kind: "name", sort: "prediction", cell: prediction },
];
