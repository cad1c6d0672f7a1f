"""Reports of a run: an HTML page for people, and JUnit XML for CI."""

from xml.etree import ElementTree

from jinja2 import Template

from ls_tempura.corpus.writers import to_records
from ls_tempura.diagnostics.runs import Run
from ls_tempura.exports.formats import NOT_XML

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Diagnostic run</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
  table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
  th, td { padding: .4rem .6rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; }
  td:first-child { width: 60%; overflow-wrap: anywhere; }
  td + td { white-space: nowrap; }
  ul { margin: .3rem 0; color: light-dark(#a11, #f99); }
</style>
<h1>Diagnostic run</h1>
<p>{{ summary }} Slices hold real queries, which the model may have seen in training.</p>
<table>
  <tr><th>Template<th>Kind<th>Passed<th>Pass rate{% if compared %}<th>Before<th>Broken<th>Mended{% endif %}</tr>
  {% for test in tests %}
  <tr>
    <td>{% if test.failures %}<details{{ " open" if loop.index <= 5 }}>
      <summary><code>{{ test.template }}</code></summary>
      <ul>{% for failure in test.failures %}<li>{{ failure }}{% endfor %}</ul></details>
      {% else %}<code>{{ test.template }}</code>{% endif %}
    <td>{{ test.kind }}
    <td>{{ test.passed }} of {{ test.queries }}
    <td><meter value="{{ test.pass_rate }}" low="0.7" high="0.95" optimum="1"></meter> {{ share(test.pass_rate) }}
    {% if compared %}<td>{{ share(test.before) }}<td>{{ test.broken or "" }}<td>{{ test.mended or "" }}{% endif %}
  </tr>
  {% endfor %}
</table>
</html>
"""


def to_html(run: Run, earlier: Run | None = None) -> str:
    """One page that needs no other file."""
    return Template(_PAGE, autoescape=True, trim_blocks=True).render(
        summary=run.summary,
        tests=to_records(run.templates(earlier)),
        compared=bool(earlier),
        share=lambda rate: "" if rate is None else f"{rate:.0%}",
    )


def to_junit(run: Run, min_pass: float | None = None, min_template_pass: float | None = None) -> str:
    """A test case for each template and kind, which fails under `min_template_pass`, else `min_pass`, else 100%."""
    least = next(share for share in (min_template_pass, min_pass, 1) if share is not None)
    tests = to_records(run.templates())
    failed = [test for test in tests if test["pass_rate"] < least]
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name="ls-tempura", tests=str(len(tests)), failures=str(len(failed))
    )
    for test in tests:
        case = ElementTree.SubElement(suite, "testcase", classname=test["kind"], name=test["template"] or "...")
        if test["pass_rate"] < least:
            failure = ElementTree.SubElement(case, "failure", message=f"{test['passed']} of {test['queries']} pass")
            failure.text = "\n".join(test["failures"])
    ElementTree.indent(root)
    return NOT_XML.sub(" ", ElementTree.tostring(root, "unicode"))
