// The parser's codes in plain words. A code that is not here, as in another language, is shown as it is.

export const PARTS_OF_SPEECH = {
  NOUN: "noun", VERB: "verb", ADJ: "adjective", ADV: "adverb", PRON: "pronoun", DET: "determiner", ADP: "preposition",
  NUM: "number", PART: "particle", CCONJ: "conjunction", SCONJ: "linking word", INTJ: "interjection", SYM: "symbol",
  X: "other word",
};

export const ENTITIES = {
  PERSON: "person", GPE: "city or country", LOC: "place", FAC: "building", ORG: "organisation",
  NORP: "nationality or group", PRODUCT: "product", EVENT: "event", WORK_OF_ART: "title of a work", LAW: "law",
  LANGUAGE: "language", DATE: "date", TIME: "time", PERCENT: "percentage", MONEY: "sum of money", QUANTITY: "measure",
  ORDINAL: "rank", CARDINAL: "number",
};

const TAGS = {
  NN: "noun", NNS: "plural noun", NNP: "name", NNPS: "plural name", PRP: "pronoun", PRP$: "possessive pronoun",
  // No tense is named: a word shows its own, and the tagger takes the commands "set" and "put" for past ones.
  VB: "verb", VBP: "verb", VBZ: "verb", VBD: "verb", VBG: "verb", VBN: "verb",
  MD: "modal verb", JJ: "adjective", JJR: "comparative", JJS: "superlative", RB: "adverb", RBR: "comparative adverb",
  RBS: "superlative adverb", RP: "particle", IN: "preposition", TO: "“to”", DT: "determiner", PDT: "quantifier",
  WP: "question word", WP$: "question word", WDT: "question determiner", WRB: "question adverb", CD: "number",
  CC: "conjunction", EX: "“there”", POS: "possessive ending", UH: "interjection", FW: "foreign word", SYM: "symbol",
  $: "currency sign", ADD: "address", AFX: "prefix", LS: "list marker", XX: "unknown word",
};

const ROLES = {
  ROOT: "main word", nsubj: "subject", nsubjpass: "passive subject", csubj: "clause as subject",
  csubjpass: "clause as subject", dobj: "object", dative: "recipient", pobj: "object of a preposition",
  attr: "what it is", acomp: "how it is", oprd: "result", prep: "link", agent: "doer", aux: "helper",
  auxpass: "passive helper", neg: "negation", det: "points to a noun", predet: "before a determiner", poss: "owner",
  case: "marks the owner", amod: "describes a noun", nmod: "qualifies a noun", compound: "part of a compound",
  nummod: "count", quantmod: "qualifies a number", advmod: "modifier", npadvmod: "when or how much",
  prt: "part of the verb", xcomp: "further action", ccomp: "inner clause", pcomp: "clause after a preposition",
  advcl: "side clause", acl: "clause about a noun", relcl: "relative clause", mark: "opens a clause", cc: "joins",
  preconj: "opens a pair", conj: "joined item", appos: "other name", expl: "empty subject", intj: "aside",
  parataxis: "separate remark", meta: "note", dep: "unclear role", punct: "punctuation",
};

/** `oscars/NNS/dobj` as its word, "plural noun" and "object". */
export function readNode(node) {
  const [, word, tag, role] = node.match(/^(.*)\/([^/]*)\/([^/]*)$/) ?? [node, node, "", ""];
  return { word, tag: TAGS[tag] ?? tag, role: ROLES[role] ?? role };
}
