"""Tables as reports and logs have them: titles, totals, no header, stray quotes and unusual names."""

import pandas as pd
import pytest

import ls_tempura
from ls_tempura.corpus.limits import why_skipped
from tests.corpus.conftest import ROWS, corpus_of, lines, pairs

COUNTED = [("red shoes", 1200), ("total", 30), ("shoe sizes", 4)]
REPORTS = {
    "search console": "Top queries,Clicks,Impressions,CTR\nred shoes,9,1200,1%\ntotal,1,30,3%\nshoe sizes,0,4,0%\n",
    "in german": 'Häufigste Suchanfragen;Impressionen\nred shoes;"1.200"\ntotal;30\nshoe sizes;4\n',
    "ads": 'Search terms report\n"May 1 - May 9, 2026"\nKeyword,Search term,Impr.,Cost\nshoes,red shoes,"1,200",1\n'
    'a,total,30,--\nshoes,shoe sizes,4,0\n--,Other search terms,9,1\nTotal: Account, --,"1,243",2\n',
    "analytics": "# ------\n# Site search\n# ------\n\nSearch term,Event count\n,1234,Grand total\nred shoes,1200\n"
    "total,30\nshoe sizes,4\n\n# Start date: 20260501\nNth day,Event count\n0001,7\n",
    "older analytics": '# ------\n\nSearch Term,Total Unique Searches,% Exits\nred shoes,"1,200",1%\ntotal,30,0%\n'
    'shoe sizes,4,0%\n,"1,234",1%\n\nDay Index,Total Unique Searches\n5/1/26,7\n',
}


@pytest.mark.parametrize("report", REPORTS)
def test_a_report_gives_its_queries_and_counts_and_takes_a_label(file, report):
    path = file("report.csv", REPORTS[report])
    table = corpus_of(path).table
    assert list(zip(table["text"], table["frequency"], strict=True)) == COUNTED
    (source := ls_tempura.open(path)).label("buy", ids=table["id"][0], new=True)
    source.export(in_place=True)
    assert pairs(path) == [("red shoes", "buy"), ("total", ""), ("shoe sizes", "")]


def test_a_query_that_is_called_total_stays(file):
    assert pairs(file("q.csv", "id,text,label\n1,Total,\n2,Total: 5,sum\n")) == [("Total", ""), ("Total: 5", "sum")]


def test_a_reports_rough_figures_do_not_stop_it(file):
    corpus = corpus_of(file("q.csv", "Keyword,Search volume\nred shoes,1K-10K\nboots,90\n"))
    assert corpus.table["frequency"].tolist() == [1, 1] and "'Search volume' holds more" in corpus.notes[0]


@pytest.mark.parametrize("header", ["Customer Message,intent_name", "user_query,Correct Intent", "Keyword,Tag"])
def test_compound_names(file, header):
    assert pairs(file("q.csv", f"{header},bot_message\n" + lines(ROWS))) == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [*ROWS[:2], ("can i ask something", "question"), *ROWS[2:]],
        [("can i ask something", "question"), *ROWS],
        [("hi", "question"), *ROWS, ("why", "question")],
        [*ROWS, ("message", "category")],
        [("hi", "music"), *ROWS],
    ],
)
@pytest.mark.parametrize(("name", "separator"), [("q.csv", ","), ("q.csv", ";"), ("q.txt", "\t"), ("q.xlsx", "")])
def test_a_row_of_data_is_never_the_header(file, rows, name, separator):
    path = file(name, lines(rows, separator))
    if not separator:
        pd.DataFrame(rows).to_excel(path, header=False, index=False)
    assert pairs(path) == rows
    (source := ls_tempura.open(path)).accept("1", "weather")
    source.export(in_place=True)
    assert pairs(path) == [(rows[0][0], "weather"), *rows[1:]]


@pytest.mark.parametrize(
    ("above", "below"), [("March\n\n", ""), ("# March\n", ""), ("sep=,\n", ""), ("```csv\n", "```")]
)
def test_a_title_above_a_table_with_no_header_is_no_query(file, above, below):
    assert pairs(file("q.csv", f"{above}hello\n{lines(ROWS)}{below}")) == [("hello", ""), *ROWS]


def test_a_lone_column_with_no_header_keeps_every_row(file):
    texts = ["where is my card", "yes, please", "question", "thanks"]
    assert [text for text, _ in pairs(file("q.csv", "\n".join(texts)))] == texts


@pytest.mark.parametrize(
    "texts",
    [['"best pizza', "bus times", 'tv 55"'], ['"best pizza" near me', 'a "b', '"', "c"], ["a", '"never closed']],
)
def test_stray_quotes_in_a_tsv_are_text(file, texts):
    rows = [(text, "ab"[number % 2]) for number, text in enumerate(texts)]
    path = file("q.tsv", lines([("query", "label"), *rows], "\t"))
    assert pairs(path) == rows
    (source := ls_tempura.open(path)).accept("1", "b")
    source.export(in_place=True)
    assert path.read_text() == lines([("query", "label"), (texts[0], "b"), *rows[1:]], "\t")


@pytest.mark.parametrize(
    ("cells", "labels", "note"),
    [
        (["0", "-1", "1", "2"], ["0", "", "1", "2"], "-1 is read as no label"),
        (["-1", "-1"], ["", ""], "-1 is read as no label"),
        (["-1", "0", "1"], ["-1", "0", "1"], "-1 is read as a class"),
        (["pin", "pin#lost", "urgent#pin"], ["pin", "lost#pin", "pin#urgent"], "joining several labels"),
        (["c", "c#", "f#"], ["c", "c#", "f#"], ""),
        (["pin", "pin;lost"], ["pin", "pin;lost"], "--label-sep ';'"),
    ],
)
def test_labels_that_can_be_read_in_two_ways(file, cells, labels, note):
    corpus = corpus_of(file("q.csv", lines([("text", "label"), *(("q", cell) for cell in cells)])))
    assert corpus.table["label"].tolist() == labels
    assert note in corpus.notes[0] if note else not corpus.notes


@pytest.mark.parametrize(
    "text",
    ["https://example.org/a?b", "s3://b/my call.wav", "/data/upload/3/x", "C:\\a\\b", "calls/a.wav", "IMG_0012.JPG"],
)
def test_a_link_or_a_path_is_no_query(file, text):
    assert corpus_of(file("q.txt", f"{text}\nhello")).skipped == (("1", "its text is only a link or a path"),)
    with pytest.raises(ls_tempura.TempuraError, match="only a link or a path"):
        ls_tempura.analyze([text])


@pytest.mark.parametrize("text", ["/start", "tcp/ip", "24/7", "node.js", "robots.txt", "amazon.com", "see https://a.b"])
def test_what_people_type_is_a_query(text):
    assert not why_skipped(text)


@pytest.mark.parametrize("name", ["Organic Google Search query", "What was typed in"])
def test_a_comment_of_analytics_is_no_header_and_long_names_are_no_data(file, name):
    title = "# ------\n# Queries\n# ------\n#\n"
    path = file("ga.csv", title + lines([(name, "Its clicks", "Its views"), *((text, 3, 40) for text, _ in ROWS)]))
    if not name.startswith("Organic"):
        with pytest.raises(ls_tempura.TempuraError, match=f"--text-column '{name}'"):
            pairs(path)
    assert pairs(path, text_column="" if name.startswith("Organic") else name) == [(text, "") for text, _ in ROWS]


def test_the_footer_of_a_report_is_no_query(file):
    rows = lines([("Search term", "Impressions"), *((text, 3) for text, _ in ROWS)])
    assert len(corpus_of(file("ads.csv", rows + '\n"©2024 An Advertiser. All rights reserved. "\n'))) == len(ROWS)


@pytest.mark.parametrize("tags", ["O O B-genre", ["O", "O", "B-genre"], [[0, 4, "genre"]]])
def test_the_tags_of_words_are_not_a_querys_label(file, tags):
    assert pairs(file("a.json", [{"text": text, "labels": tags, "intent": label} for text, label in ROWS])) == ROWS
    path = file("b.json", [{"text": text, "labels": tags, "topic": label} for text, label in ROWS])
    with pytest.raises(ls_tempura.TempuraError, match="labels words"):
        pairs(path)
    assert pairs(path, label_column="topic") == ROWS


def test_questions_that_are_prompts_are_doubted(file):
    path = file("a.csv", lines([("answer", "intent", "question"), *((*row, f"Ask about {row[1]}") for row in ROWS)]))
    assert "'answer'" in corpus_of(path).notes[0]
    assert not corpus_of(file("b.csv", lines([("question", "answer"), *ROWS]))).notes


@pytest.mark.parametrize("name", ["label_text", "intent"])
def test_a_fix_changes_a_labels_name_with_its_number_but_not_a_copy_of_the_labels(file, name):
    rows = [(text, int(label == "music"), label, label) for text, label in ROWS]
    path = file("a.csv", lines([header := ("text", "label", name, "label_v1"), *rows]))
    source = ls_tempura.open(path)
    source.accept("1", "0")
    source.export(in_place=True)
    assert path.read_text() == lines([header, (ROWS[0][0], 0, "weather", "music"), *rows[1:]])


@pytest.mark.parametrize("name", ["utterances", "examples"])
def test_lists_that_are_written_into_cells_are_no_queries(file, name):
    path = file("a.csv", lines([("intent", name), *((label, f'"{[text, "hi"]}"') for text, label in ROWS)]))
    with pytest.raises(ls_tempura.TempuraError, match="a row for each"):
        pairs(path)


def test_a_first_row_whose_rare_label_is_a_usual_name_is_data(file):
    rows = [("send a text", "message"), *ROWS]
    assert pairs(file("a.csv", lines(rows))) == rows
