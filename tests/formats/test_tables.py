import csv
import io
import json
import zipfile
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from annotator.errors import UnclearDates, UnclearLabels
from annotator.formats import readers, sources, values
from annotator.formats.entries import Remarks, entries
from annotator.formats.layout import Choices
from annotator.formats.tables import delimited
from model_core.errors import UserError
from model_core.schemes import FIVE_CLASS, SCORE, SENTIMENT, Scheme
from tests.samples import CASES

ROWS = [
    ["Nestlé’s profit rose, to €3 bn", "positive"],
    ['He said "it fell"; it did', "negative"],
    ["NA", "neutral"],
    ["007", "neutral"],
]


def read(path, scheme=SENTIMENT, **choices):
    remarks, chosen = Remarks(), Choices(**choices)
    tables = sources.Source(str(path), chosen).prepared(scheme, remarks)
    return [
        entry
        for table, layout in tables
        for entry in entries(table, layout, scheme, chosen, remarks)
    ], remarks


def pairs(path, scheme=SENTIMENT, **choices):
    found, _ = read(path, scheme, **choices)
    return [
        [
            e.text,
            scheme.label(e.opinion.value) if e.opinion and e.opinion.value is not None else None,
        ]
        for e in found
    ]


@pytest.fixture
def file(tmp_path):
    def write(text, name="data.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return write


def test_awkward_text_arrives_as_typed():
    assert [text for text, label in pairs(CASES / "awkward_text.csv") if label] == [
        *("Agilent <A> fell 3% on weak M&A fees", '=HYPERLINK("x")', "-5% was the change in sales"),
        *("NA", "Sales rose\vsharply, the firm said"),
    ]


def test_a_european_excel_file_keeps_its_accents_and_levels():
    found, _ = read(CASES / "excel_europe.csv")
    assert [entry.text[:7] for entry in found] == ["Nestlé’", "Ölpreis", "The mee"]
    assert [entry.opinion.agreement for entry in found] == [75, 100, None]


def test_one_column_stays_one_column_with_or_without_its_header(file):
    expected = [
        "Profit rose, but sales fell",
        "Orders grew, margins widened",
        "The board met, as planned",
    ]
    for path in (CASES / "one_column.csv", file("\n".join(expected))):
        assert [text for text, _ in pairs(path)] == expected


def test_numeric_labels_are_asked_about():
    with pytest.raises(UnclearLabels, match="0, 1, 2 mean"):
        read(CASES / "numeric_labels.csv")
    meanings = {"0": "negative", "1": "positive", "2": "neutral"}
    assert [label for _, label in pairs(CASES / "numeric_labels.csv", label_map=meanings)] == [
        "positive",
        "negative",
        "neutral",
    ]


def test_an_unclosed_quote_costs_only_its_own_line():
    found, remarks = read(CASES / "unclosed_quote.csv")
    assert [entry.text for entry in found] == ["Losses widened", "The firm is based in Oslo"]
    assert "line 2" in remarks.set_aside[0]


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\r", "\n", "\r\n"]),
    st.sampled_from(
        [[], [["text", "label"]], [["Q3 review"], [], [" Sentence ", "SENTIMENT"], []]]
    ),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path, encoding, delimiter, ending, top, quoting
):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows(
        top + ROWS
    )
    (tmp_path / "saved.csv").write_bytes(buffer.getvalue().encode(encoding))
    assert pairs(tmp_path / "saved.csv") == ROWS


@given(st.text('ab ,"\n', max_size=40))
def test_the_parser_accounts_for_every_line_once(text):
    lines = text.splitlines(keepends=True)
    numbers = [number for number, _ in delimited.parse(lines, ",")]
    assert numbers == sorted(set(numbers))
    assert numbers[:1] == [1][: len(lines)]
    assert max(numbers, default=0) <= len(lines)


def test_a_late_accent_is_not_missed(tmp_path):
    (tmp_path / "late.csv").write_bytes(
        ("text\n" + "Sales rose.\n" * 30_000 + "Nestlé’s café rose.\n").encode("cp1252")
    )
    assert pairs(tmp_path / "late.csv")[-1][0] == "Nestlé’s café rose."


def test_rows_that_do_not_fit_are_reported_by_number(file):
    text = (
        "text,label\nGood,Bullish\n,positive\nOdd,maybe\nOne, two,neutral\n"
        f"{'x' * 10_001},neutral\nN\0l,neutral\n"
    )
    found, remarks = read(file(text + "Fine,neutral\n" * 9))
    assert (found[0].opinion.value, len(found)) == (2, 10)
    assert [remark.split(":")[0][-1] for remark in remarks.set_aside] == list("34567")


def test_several_likely_text_columns_are_asked_about(file):
    path = file("title,body\nSales rose,They rose a lot\n")
    with pytest.raises(UserError, match="title, body"):
        read(path)
    assert pairs(path, columns={"text": "BODY"}) == [["They rose a lot", None]]


def test_dates_are_settled_by_any_telling_one_or_else_asked_about(file):
    with pytest.raises(UnclearDates):
        read(file("text,date\nA b,03/04/2024\n"))
    found, remarks = read(
        file("text,date\nA b,03/04/2024\nC d,25/04/2024\nE f,soon\nG h,5 Mar 2024 14:30\n")
    )
    assert [entry.place.date for entry in found] == [
        "2024-04-03",
        "2024-04-25",
        None,
        "2024-03-05T14:30:00",
    ]
    assert json.loads(found[2].place.extra) == {"date": "soon"}
    assert "line 4" in remarks.notices[0]


@given(
    st.dates(date(1990, 1, 1), date(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]),
)
def test_any_usual_spelling_of_a_date_is_read(day, spelling):
    assert values.parse_date(day.strftime(spelling), "dmy") == day.isoformat()


@pytest.mark.parametrize(
    ("typed", "level"),
    [
        ("75", 75),
        ("75 %", 75),
        ("0,75", 75),
        ("1", 100),
        ("0.667", 66),
        ("AllAgree", 100),
        ("3", None),
        ("nan", None),
    ],
)
def test_agreement_as_people_type_it(typed, level):
    assert values.parse_agreement(typed) == level


def test_a_workbook_skips_its_cover_sheet_and_reads_numbers_as_typed(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Prepared for the desk by the research team")
        sheet = book.add_worksheet("Data")
        for number, cells in enumerate(
            [["Text", "Label"], ["Sales rose", 1], ["Sales fell", 0]], 2
        ):
            sheet.write_row(number, 1, cells)
    found = pairs(tmp_path / "book.xlsx", label_map={"0": "negative", "1": "positive"})
    assert found == [["Sales rose", "positive"], ["Sales fell", "negative"]]


@pytest.mark.parametrize(
    "value",
    [
        [{"text": "A rose", "label": "positive"}, {"text": "B is"}],
        {"data": [{"text": "A rose", "label": "positive"}, {"text": "B is"}]},
        {"text": ["A rose", "B is"], "label": ["positive", None]},
        {"text": {"0": "A rose", "1": "B is"}, "label": {"0": "positive", "1": None}},
    ],
)
def test_json_in_its_usual_shapes(file, value):
    assert pairs(file(json.dumps(value), "data.json")) == [["A rose", "positive"], ["B is", None]]


def test_label_studio_keeps_who_when_and_skips(file):
    choice = [{"type": "choices", "value": {"choices": ["Positive"]}}]
    said = [
        {
            "completed_by": {"email": "a@example.com"},
            "result": choice,
            "created_at": "2025-01-01T00:00:00Z",
            "lead_time": 2.5,
        },
        {"completed_by": 7, "was_cancelled": True, "result": []},
    ]
    found, _ = read(
        file(
            json.dumps([{"id": 1, "data": {"headline": "A rose"}, "annotations": said}]),
            "tasks.json",
        )
    )
    first, second = (entry.opinion for entry in found)
    assert (first.annotator, first.value, first.labeled_at, first.seconds) == (
        "a@example.com",
        2,
        1735689600,
        2.5,
    )
    assert (second.annotator, second.skipped) == ("Label Studio user 7", True)


def test_label_studios_own_agreement_is_not_ours(file):
    found, _ = read(
        file(
            "id,text,annotator,annotation_id,created_at,lead_time,sentiment,agreement\n1,A "
            "rose,3,9,2025-01-01,2,Positive,100\n"
        )
    )
    assert (found[0].opinion.value, found[0].opinion.agreement) == (2, None)


def test_a_prodigy_reject_is_never_a_negative(file):
    tasks = [
        {
            "text": "A",
            "accept": ["POSITIVE"],
            "answer": "accept",
            "_annotator_id": "x",
            "_timestamp": 9,
        },
        {"text": "B", "label": "positive", "answer": "reject"},
    ]
    path = file("\n".join(map(json.dumps, tasks)), "tasks.jsonl")
    assert pairs(path) == [["A", "positive"], ["B", None]]
    said = read(path)[0][0].opinion
    assert (said.annotator, said.labeled_at) == ("x", 9)


def test_a_doccano_archive_names_its_users(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for user, label in (("one", "positive"), ("two", "neutral")):
            archive.writestr(
                f"{user}.jsonl",
                json.dumps({"id": 1, "text": "A rose", "label": [label], "Comments": []}),
            )
    assert [entry.opinion[:2] for entry in read(tmp_path / "export.zip")[0]] == [
        ("one", 2),
        ("two", 1),
    ]


def test_fiqa_gives_a_score_for_each_target(file):
    info = [{"target": "A", "sentiment_score": "0.4"}, {"target": "B", "sentiment_score": "-0.25"}]
    found, _ = read(
        file(json.dumps({"1": {"sentence": "A beat B", "info": info}}), "fiqa.json"), SCORE
    )
    assert [(entry.target, entry.opinion.value) for entry in found] == [("A", 0.4), ("B", -0.25)]


def test_sentiment_trees_as_roots_or_phrases_five_way_or_binary(file):
    path = file("(4 (2 A) (3 (4 gem) (2 .)))\n(2 (2 So) (2 so))\n", "trees.txt")
    assert pairs(path, FIVE_CLASS) == [["A gem .", "very positive"], ["So so", "neutral"]]
    binary = pairs(path, Scheme(("negative", "positive")), phrases=True)
    assert binary == [["A gem .", "positive"], ["gem .", "positive"], ["gem", "positive"]]


def test_a_column_of_articles_can_be_split(file):
    found, _ = read(
        file('text,ticker\n"Sales rose a lot. Costs fell too.",ACME\n'), split_sentences=True
    )
    assert [(e.text, e.place.ticker) for e in found] == [
        ("Sales rose a lot.", "ACME"),
        ("Costs fell too.", "ACME"),
    ]


def test_a_hub_data_set_is_fetched_only_by_its_prefix(monkeypatch):
    import datasets

    features = datasets.Features(
        sentence=datasets.Value("string"), label=datasets.ClassLabel(names=["positive", "negative"])
    )
    part = datasets.Dataset.from_dict({"sentence": ["A rose"], "label": [0]}, features)
    monkeypatch.setattr(
        datasets, "load_dataset", lambda name, configuration: {"owner/name": {"train": part}}[name]
    )
    assert pairs("hub:owner/name") == [["A rose", "positive"]]
    with pytest.raises(UserError, match="no file"):
        read("owner/name")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.xlsx").open("wb") as huge:
        huge.truncate(300_000_000)
    with pytest.raises(UserError, match="limit"):
        read(tmp_path / "huge.xlsx")


@pytest.mark.parametrize("suffix", sorted(readers.SUFFIXES))
@pytest.mark.parametrize(
    "content", [b"", b"\n\n", bytes(range(256)) * 4, b"PK\3\4 broken", b"%PDF-1.4 broken"]
)
def test_junk_gives_a_message_or_text_but_never_a_crash(tmp_path, suffix, content):
    (path := tmp_path / f"junk{suffix}").write_bytes(content)
    try:
        outcome = [entry.text for entry in read(path)[0]]
    except UserError as error:
        outcome = [str(error)]
        assert path.name in outcome[0]
    assert all(outcome)


@pytest.mark.parametrize("name", ["comments", "document", "utterance"])
def test_an_id_column_is_never_taken_for_the_sentences(file, name):
    assert pairs(file(f"id,{name},label\n1,Sales rose a lot this year,positive\n")) == [
        ["Sales rose a lot this year", "positive"]
    ]


def test_a_short_first_headline_is_not_taken_for_a_header(file):
    lines = [
        "Acme shares jump",
        *(f"Birch says that its sales rose by {n} percent in the year" for n in range(5)),
    ]
    assert [text for text, _ in pairs(file("\n".join(lines)))] == lines


def test_a_column_called_answer_does_not_make_a_prodigy_file(file):
    record = {"text": "A rose", "label": "positive", "answer": "half an emoji \ud83d"}
    (entry,), _ = read(file(json.dumps(record), "qa.jsonl"))
    assert (entry.opinion.value, json.loads(entry.place.extra)) == (
        2,
        {"answer": "half an emoji ?"},
    )


def test_what_spreadsheets_and_typists_add(file):
    found, remarks = read(
        file("text,label,date\nA rose,Positive.,45376\nB is,ｎｅｕｔｒａｌ,45376.5\nTotal,,\n")
    )
    assert [(e.opinion.value, e.place.date) for e in found] == [
        (2, "2024-03-25"),
        (1, "2024-03-25T12:00:00"),
    ]
    assert "line 4" in remarks.set_aside[0]
