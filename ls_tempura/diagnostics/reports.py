"""Reports of a run: a matrix as text, an HTML page for people, and JUnit XML for CI."""

from xml.etree import ElementTree

import pandas as pd
from jinja2 import Template

from ls_tempura.corpus.writers import to_records
from ls_tempura.diagnostics.cases import KINDS
from ls_tempura.diagnostics.coverage import caveats
from ls_tempura.diagnostics.runs import ROWS, Run
from ls_tempura.exports.formats import NOT_XML
from ls_tempura.intervals import percent

_NAMELESS = {"label": "(no label)", "template": "..."}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Diagnostic run</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; print-color-adjust: exact; }
  body { max-width: 84rem; margin: 2rem auto; padding: 0 1rem; }
  table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
  th, td { padding: .4rem .5rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; }
  thead { position: sticky; top: 0; background: Canvas; }
  th { font-size: 13px; }
  td { overflow-wrap: break-word; }
  tr:has(+ .failures) td { border: 0; }
  .failures td { padding-top: 0; font-size: 13px; overflow-wrap: anywhere; }
  .matrix td + td { width: 0; white-space: nowrap; }
  td[style] { background: rgb(220 50 50 / calc(.5 * var(--failed))); }
  details ul { margin: .3rem 0; color: light-dark(#a11, #f99); }
</style>
{% macro counts(row) %}
  <td>{{ row.passed }} of {{ row.queries }}<td>{{ percent(row.pass_rate) }}
  {% if earlier %}
  <td>{{ percent(row.before) if row.before is not none }}<td>{{ row.broken }}<td>{{ row.mended }}
  {% endif %}
{% endmacro %}
{% set headings %}<th>Passed<th>Rate{% if earlier %}<th>Before<th>Broken<th>Mended{% endif %}{% endset %}
<h1>Diagnostic run</h1>
<p><b>{{ run.headline }}</b> {{ run.since(earlier) if earlier }}</p>
<ul>{% for caveat in caveats %}<li>{{ caveat }}{% endfor %}</ul>
{% if run.untested %}<details><summary>All untested labels</summary>{{ run.untested | join(", ") }}</details>{% endif %}
<h2>By kind of test</h2>
<table class="matrix">
  <thead><tr><th>Kind{{ headings }}</thead>
  {% for row in kinds %}<tr><td><b>{{ row.kind }}</b>: {{ meanings[row.kind] }}{{ counts(row) }}</tr>{% endfor %}
</table>
{% if changes %}
<h2>Queries that changed</h2>
<table>
  <thead><tr><th>Change<th>Query<th>Kind<th>Expected<th>Before<th>Now</thead>
  {% for row in changes %}
  <tr><td>{{ row.change }}<td>{{ row.text }}<td>{{ row.kind }}
    <td>{{ row.expected }}<td>{{ row.before }}<td>{{ row.prediction }}
  {% endfor %}
</table>
{% endif %}
{% for by, rows in matrices.items() %}
<h2>By {{ by }}, the worst first</h2>
<table class="matrix">
  <thead><tr><th>{{ by | title }}{{ headings }}{% for kind in columns %}<th>{{ kind }}{% endfor %}</thead>
  {% for row in rows %}
  <tr>
    <td><code>{{ row[by] }}</code>
    {{ counts(row) }}
    {% for kind in columns %}
    {% if kind in row.counts %}<td style="--failed: {{ (1 - row[kind]) | round(2) }}">{{ row.counts[kind] | join("/") }}
    {% else %}<td>{% endif %}
    {% endfor %}
  </tr>
  {% if row.failures %}
  <tr class="failures"><td colspan="99"><details{{ " open" if loop.index <= 3 }}><summary>What failed</summary>
    <ul>{% for failure in row.failures %}<li>{{ failure }}{% endfor %}</ul></details>
  {% endif %}
  {% endfor %}
</table>
{% endfor %}
</html>
"""


def for_reading(run: Run, by: str, earlier: Run | None = None) -> pd.DataFrame:
    """The matrix with percentages, and with each cell as its passed queries over all."""
    table = _matrix(run, by, earlier)
    cells = {kind: ["/".join(map(str, counts.get(kind, ()))) for counts in table["counts"]] for kind in run.kinds}
    return with_percentages(table.assign(**cells).drop(columns=["counts", "failures"]))


def with_percentages(table: pd.DataFrame) -> pd.DataFrame:
    rates = table.columns.intersection(["pass_rate", "before"])
    return table.assign(**{name: table[name].map(percent, na_action="ignore") for name in rates})


def to_html(run: Run, earlier: Run | None = None) -> str:
    """One page that needs no other file."""
    return Template(_PAGE, autoescape=True, trim_blocks=True).render(
        run=run,
        earlier=earlier,
        caveats=caveats(run.cases),
        kinds=to_records(run.tests(["kind"], earlier)),
        changes=earlier and to_records(run.changes(earlier)),
        matrices={by: to_records(_matrix(run, by, earlier)) for by in ROWS},
        columns=run.kinds,
        meanings=KINDS,
        percent=percent,
    )


def to_junit(
    run: Run, min_pass: float | None = None, min_template_pass: float | None = None, by: str = "template"
) -> str:
    """A test case for each cell of the matrix, which fails under `min_template_pass`, else `min_pass`, else 100%.

    Each untested label is a skipped case.
    """
    least = next(share for share in (min_template_pass, min_pass, 1) if share is not None)
    matrix, tests = for_reading(run, by), to_records(run.tests([by, "kind"]))
    failures, skipped = sum(test["pass_rate"] < least for test in tests), len(run.untested)
    totals = {"name": "ls-tempura", "tests": str(len(tests) + skipped), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=str(skipped))
    for test in tests:
        case = ElementTree.SubElement(suite, "testcase", classname=test["kind"], name=test[by] or _NAMELESS[by])
        if test["pass_rate"] < least:
            failure = ElementTree.SubElement(case, "failure", message=f"{test['passed']} of {test['queries']} pass")
            failure.text = "\n".join(test["failures"])
    for label in run.untested:
        ElementTree.SubElement(ElementTree.SubElement(suite, "testcase", classname="untested", name=label), "skipped")
    ElementTree.SubElement(suite, "system-out").text = f"{run.summary}\n\n{matrix.to_string(index=False)}"
    ElementTree.indent(root)
    return NOT_XML.sub(" ", ElementTree.tostring(root, "unicode"))


def _matrix(run: Run, by: str, earlier: Run | None) -> pd.DataFrame:
    return run.matrix(by, earlier).replace({by: {"": _NAMELESS[by]}})
