import textwrap

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QPainter, QPdfWriter

from annotator.formats.documents import splitting
from annotator.formats.documents.pdf import _LIGATURES
from model_core.errors import UserError
from tests.formats.test_tables import read
from tests.samples import CASES

SENTENCES = [
    "Acme Inc. earned $1.5 mln. compared with approx. EUR 2 mln. a year ago.",
    "Sales in the U.S. rose 4.2% in Q3 vs. Q2, keeping Acme No. 1 in its market.",
    "Mr. Lee expects lower margins.",
]


def texts(path):
    return [entry.text for entry in read(path)[0]]


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def test_abbreviations_stay_intact():
    assert texts(CASES / "abbreviations.txt") == SENTENCES


@given(st.integers(55, 130))
def test_hard_wrapping_at_any_width_changes_nothing(tmp_path, width):
    text = "Outlook\n\n" + textwrap.fill(" ".join(SENTENCES * 2), width)
    assert texts(written(tmp_path / "wrapped.txt", text)) == SENTENCES * 2


@given(st.text('ab A.?"1,。売', max_size=80))
def test_splitting_neither_loses_nor_invents_text(text):
    assert "".join("".join(splitting.split(text)).split()) == "".join(text.split())


def test_bullets_times_and_run_in_headings(tmp_path):
    text = (
        "• Sales rose a lot. Costs fell too.\n\nTransfer of Property. We meet at 2 p.m. Pacific "
        "time today.\n\nFiled herewith."
    )
    assert texts(written(tmp_path / "release.txt", text)) == [
        "Sales rose a lot.",
        "Costs fell too.",
        "We meet at 2 p.m. Pacific time today.",
        "Filed herewith.",
    ]


def test_a_list_of_headlines_is_taken_line_by_line(tmp_path):
    lines = ["Acme beats estimates", "Birch, Cedar to merge", "eBay falls 3%", "NA"]
    assert texts(written(tmp_path / "list.txt", "\n".join(lines))) == lines


@pytest.mark.parametrize(
    "parts",
    [
        ["売上高は増加しました。", "営業利益は減少しました。"],
        ["매출이 크게 증가했다. ", "이익은 조금 감소했다."],
    ],
)
def test_japanese_and_korean_are_split(tmp_path, parts):
    assert texts(written(tmp_path / "report.txt", "".join(parts))) == [
        part.strip() for part in parts
    ]


def test_one_line_of_five_megabytes_is_split_or_refused(tmp_path):
    assert set(texts(written(tmp_path / "long.txt", "Sales rose in the year. " * 210_000))) == {
        "Sales rose in the year."
    }
    found, remarks = read(written(tmp_path / "long.csv", "text\n" + "x" * 5_000_000))
    assert (found, "longer than" in remarks.set_aside[0]) == ([], True)


@pytest.mark.parametrize("layout", ["{}    [1]\n-----\n  {}\n", "{}: {}\n"])
def test_a_transcript_keeps_its_speakers(tmp_path, layout):
    turns = [("Operator", "Please go ahead."), ("Finance Chief", "Sales rose a lot.")] * 2
    found, _ = read(
        written(tmp_path / "call.txt", "\n".join(layout.format(*turn) for turn in turns))
    )
    assert [(entry.place.speaker, entry.text) for entry in found] == turns


def test_a_filing_loses_its_menus_tables_and_hidden_facts(tmp_path):
    page = """<?xml version="1.0" encoding="utf-8"?><html><body><nav>Go to the home page.</nav>
    <div style="display:none"><ix:header>This is a hidden fact.</ix:header></div>
    <div>Item 1A. Risk Factors</div>
    <div>Revenue was $<ix:nonFraction>60.9</ix:nonFraction> billion<sup>1</sup> &amp; rising.</div>
    <table><tr><td>Net sales</td><td>$ 1,234</td></tr></table>
    <div>Demand for our products may fall short of what we expect,
    in which case we would have to</div>
    <div>12</div><hr style="page-break-after:always"><div>Table of Contents</div>
    <div>write inventory down. <!-- note -->Costs rose too.</div></body></html>"""
    found, _ = read(written(tmp_path / "filing.htm", page))
    assert [(entry.text[:8], entry.text[-17:], entry.place.page) for entry in found] == [
        ("Revenue ", "billion & rising.", 1),
        ("Demand f", "e inventory down.", 1),
        ("Costs ro", "Costs rose too.", 2),
    ]


def test_markdown_loses_its_markup_only(tmp_path):
    text = (
        "# Results\n\nAgilent <A> **rose** on [the news](x).\n\n```\nThis is code here.\n```\n\n"
        "- Orders fell again.\n"
    )
    assert texts(written(tmp_path / "notes.md", text)) == [
        "Agilent <A> rose on the news.",
        "Orders fell again.",
    ]


def test_a_word_document_keeps_its_bullets_and_drops_its_tables(tmp_path):
    document = docx.Document()
    document.add_heading("Results are in.")
    document.add_paragraph(" ".join(SENTENCES))
    document.add_paragraph("Revenue was $56 billion and increased by a tenth", "List Bullet")
    document.add_table(1, 2).cell(0, 0).text = "Net sales"
    document.save(tmp_path / "release.docx")
    assert texts(tmp_path / "release.docx") == [
        *SENTENCES,
        "Revenue was $56 billion and increased by a tenth",
    ]


def pdf(path, pages):
    writer = QPdfWriter(str(path))
    with QPainter(writer) as painter:
        for number, lines in enumerate(pages):
            if number:
                writer.newPage()
            painter.drawRect(0, 0, 9, 9)
            for place, line in enumerate(lines):
                painter.drawText(300, 600 + 260 * place, line)
    return path


def test_a_pdf_is_rejoined_across_lines_and_pages_without_its_running_head(tmp_path, qapp):
    first = [
        "Acme annual report",
        "Sales rose in every region during the year, helped by new",
        "products. The board expects demand for them to remain",
        "1",
    ]
    second = [
        "Acme annual report",
        "strong in the coming year.",
        "Europe 20,205 19,287",
        "Costs fell a little.",
        "2",
    ]
    found, _ = read(pdf(tmp_path / "report.pdf", [first, second]))
    assert [(entry.text, entry.place.page) for entry in found] == [
        ("Sales rose in every region during the year, helped by new products.", 1),
        ("The board expects demand for them to remain strong in the coming year.", 1),
        ("Costs fell a little.", 2),
    ]


def test_a_scanned_or_locked_pdf_is_named_as_such(tmp_path, qapp):
    with pytest.raises(UserError, match="is a scan"):
        read(scan := pdf(tmp_path / "scan.pdf", [[]]))
    lock = (
        b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ("
        + b"o" * 32
        + b") /U ("
        + b"u" * 32
        + b") >> /Root"
    )
    (tmp_path / "locked.pdf").write_bytes(scan.read_bytes().replace(b"/Root", lock))
    with pytest.raises(UserError, match="locked"):
        read(tmp_path / "locked.pdf")


def test_a_folder_reports_what_it_cannot_read_and_takes_the_rest(tmp_path):
    (tmp_path / "q1").mkdir()
    written(tmp_path / "q1" / "call.txt", " ".join(SENTENCES))
    written(tmp_path / "photo.png", "x")
    written(tmp_path / ".hidden.txt", "Not this one.")
    found, remarks = read(tmp_path)
    assert [entry.place.document for entry in found] == ["q1/call.txt"] * 3
    assert "photo.png" in remarks.set_aside[0]


def test_an_unnamed_ligature_is_ff_at_the_end_of_a_word_but_not_anywhere_inside_one():
    assert _LIGATURES["ff"].sub("ff", "tari\0s, sta\0, bene\0t") == "tariffs, staff, bene\0t"


@pytest.mark.parametrize(
    "line", ["<font>{}<br>", "<div>{}", "<b><i>{}<br></u>", "<ul><li>{}", "<table><tr><td>{}"]
)
def test_unclosed_tags_lose_nothing_at_any_depth(tmp_path, line):
    lines = [f"Sales rose by {number} percent." for number in range(3000)]
    assert texts(written(tmp_path / "old.html", "\n".join(map(line.format, lines)))) == lines


def test_hidden_text_stays_hidden_however_deep_it_lies(tmp_path):
    hidden = "<span hidden>" + "<b>This is hidden. " * 1000 + "</span>"
    page = "<font>" * 3000 + hidden + "Sales rose."
    assert texts(written(tmp_path / "old.html", page)) == ["Sales rose."]


def test_a_page_is_read_for_its_main_parts_if_it_marks_any(tmp_path):
    page = "<p>Buy it now.</p><main>Sales rose.</main><p>Call us.</p><main>Costs fell.</main>"
    assert texts(written(tmp_path / "news.html", page)) == ["Sales rose.", "Costs fell."]


def test_a_deep_markdown_list_loses_nothing(tmp_path):
    lines = [f"Sales rose by {number} percent." for number in range(30)]
    text = "".join(f"{'  ' * depth}- {line}\n" for depth, line in enumerate(lines))
    assert texts(written(tmp_path / "notes.md", text)) == lines
