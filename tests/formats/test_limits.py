"""Small files that swell. Where a real limit takes long to reach, the test lowers it."""

import json
import struct
import zipfile
import zlib

import docx
import pyarrow
import pytest
import xlsxwriter
from pyarrow import parquet

from annotator.formats import limits
from model_core.errors import UserError
from tests.formats.test_documents import texts, written
from tests.formats.test_tables import read

SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
EMPTY_CELLS = '<table:table-cell table:number-columns-repeated="1000"/>'


@pytest.fixture
def lower(monkeypatch):
    return lambda name, most: monkeypatch.setattr(
        limits, name, getattr(limits, name)._replace(most=most)
    )


def zipped(path, parts):
    """Adds to the archive, or replaces its members."""
    if path.exists():
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()} | parts
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def xlsx(folder, rows, shared="Sales rose"):
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        book.add_worksheet().write(0, 0, "text")
    head = '<row r="1"><c r="A1" t="s"><v>0</v></c></row>'
    parts = {
        SHEET: f"<worksheet><sheetData>{head}{rows}</sheetData></worksheet>",
        STRINGS: f"<sst><si><t>text</t></si><si><t>{shared}</t></si></sst>",
    }
    return zipped(folder / "a.xlsx", parts)


def ods(folder, *rows):
    table = f'<table:table table:name="a">{ods_row(ods_cell("text"))}{"".join(rows)}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:spreadsheet>{table}</office:spreadsheet>",
    }
    return zipped(folder / "a.ods", parts)


def ods_row(cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'


def ods_cell(text):
    return (
        f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    )


def word(folder, parts):
    docx.Document().save(folder / "a.docx")
    return zipped(folder / "a.docx", parts)


def refusal(path):
    with pytest.raises(UserError, match=path.name) as caught:
        read(path)
    return str(caught.value)


def test_limits_hold_on_the_unpacked_size(tmp_path, lower):
    lower("UNPACKED", 2_000_000)
    lower("UNPACKED_WORKBOOK", 2_000_000)
    padding = " " * 2_000_000
    for path in (
        xlsx(tmp_path, "", padding),
        ods(tmp_path, padding),
        word(tmp_path, {"word/styles.xml": padding}),
        zipped(tmp_path / "a.zip", {"all.jsonl": padding + "{}"}),
    ):
        assert "2 MB when unpacked" in refusal(path)


def test_a_header_that_understates_a_size_is_not_believed(tmp_path):
    path = xlsx(tmp_path, "", "a" * 100_000)
    with zipfile.ZipFile(path) as archive:
        member, start = archive.getinfo(STRINGS), archive.read(STRINGS)[:50]
    true = struct.pack("<3I", member.CRC, member.compress_size, member.file_size)
    false = struct.pack("<3I", zlib.crc32(start), member.compress_size, len(start))
    path.write_bytes(path.read_bytes().replace(true, false))
    assert "larger than the archive says" in refusal(path)


def test_a_text_counts_once_for_each_cell_that_uses_it(tmp_path, lower):
    lower("WORKBOOK_TEXT", 1_000_000)
    long = "a" * 2000
    for path in (
        xlsx(tmp_path, '<row><c t="s"><v>1</v></c></row>' * 600, long),
        ods(tmp_path, ods_row(ods_cell(long), 600)),
    ):
        assert "text in its cells" in refusal(path)
    assert "text in its cells" in refusal(
        ods(tmp_path, ods_row(ods_cell('a<text:s text:c="2000000"/>')))
    )


@pytest.mark.parametrize(
    "rows",
    [
        '<row r="20000"><c r="ALM20000"><v>1</v></c></row>',
        "<x:row r='20000'><x:c s='1' r='ALM20000'> <x:v>1</x:v></x:c></x:row>",
        f'<row r="19999"/><row>{"<c/>" * 1000}<c><v>1</v></c></row>',
    ],
    ids=["usual", "prefixed", "implied"],
)
def test_a_far_away_cell_is_refused_with_its_place(tmp_path, rows):
    assert "row 20,000 and column 1,001" in refusal(xlsx(tmp_path, rows))


def test_a_far_away_cell_in_an_ods_file_is_refused_too(tmp_path):
    path = ods(tmp_path, ods_row(EMPTY_CELLS, 19_998), ods_row(EMPTY_CELLS + ods_cell("a")))
    assert "row 20,000 and column 1,001" in refusal(path)


def test_far_away_cells_that_hold_only_formatting_do_not_count(tmp_path):
    rows = (
        '<row r="2"><c r="A2" t="s"><v>1</v></c></row>'
        '<row r="1048576"><c r="XFC1048576" s="0"></c><c r="XFD1048576" s="0"/></row>'
    )
    assert texts(xlsx(tmp_path, rows)) == ["Sales rose"]
    path = ods(tmp_path, ods_row(ods_cell("Sales rose") + EMPTY_CELLS), ods_row(EMPTY_CELLS, 10**6))
    assert texts(path) == ["Sales rose"]


def test_every_xml_part_of_a_word_file_counts(tmp_path, lower):
    lower("WORD_TAGS", 100_000)
    path = word(tmp_path, {"word/styles.xml": f"<styles>{'<style/>' * 100_000}</styles>"})
    assert "XML tags" in refusal(path)


def test_an_archives_records_are_counted_before_they_are_parsed(tmp_path):
    parts = dict.fromkeys(("one.jsonl", "two.jsonl"), "1\n" * 2_600_000)
    assert "5,000,000 lines" in refusal(zipped(tmp_path / "a.zip", parts))


def test_a_pdf_page_is_measured_unpacked_but_a_picture_is_not(tmp_path, lower):
    lower("PDF_PAGE", 1_000_000)
    stream = b"stream\n" + zlib.compress(b" " * 1_000_001) + b"\nendstream"
    (path := tmp_path / "a.pdf").write_bytes(b"%PDF-1.4\n1 0 obj <<>> " + stream)
    assert "1 MB for one page" in refusal(path)
    path.write_bytes(b"%PDF-1.4\n1 0 obj << /Subtype /Image >> " + stream)
    assert "limit" not in refusal(path)


@pytest.mark.parametrize("is_nested", [False, True])
def test_parquet_is_measured_with_its_dictionary_written_out(tmp_path, lower, is_nested):
    lower("PARQUET_BATCH", 40_000_000)
    lower("UNPACKED_PARQUET", 50_000_000)
    cells = pyarrow.DictionaryArray.from_arrays([None] + [0] * 1000, ["a" * 100_000])
    if is_nested:
        cells = pyarrow.ListArray.from_arrays(range(len(cells) + 1), cells)
    parquet.write_table(pyarrow.table({"text": cells}), tmp_path / "a.parquet", store_schema=False)
    assert "50 MB when unpacked" in refusal(tmp_path / "a.parquet")


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_without_a_dictionary_is_read_across_its_row_groups(tmp_path, encoding):
    rows = [f"Sales rose {number}" for number in range(5)]
    options = {"use_dictionary": False, "column_encoding": encoding, "row_group_size": 2}
    parquet.write_table(pyarrow.table({"text": rows}), tmp_path / "a.parquet", **options)
    assert texts(tmp_path / "a.parquet") == rows


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt"])
def test_one_enormous_line_is_refused_by_its_number(tmp_path, name):
    path = written(tmp_path / name, '"a"\n' + "a" * 10_000_001)
    assert "line 2, is past the limit of 10,000,000 characters" in refusal(path)


CROWDED = [
    ("JSON_ITEMS", "a.json", json.dumps([{}] * 200)),
    ("JSON_ITEMS", "a.jsonl", json.dumps([{}] * 200)),
    ("HTML_TAGS", "a.html", "<b>a" * 200),
    ("MARKDOWN_MARKS", "a.md", "- a\n" * 200),
    ("DOCUMENT_PARTS", "a.html", "<p>a" * 200),
    ("DOCUMENT_PARTS", "a.txt", "Sales rose. " * 200),
    ("DOCUMENT_TEXT", "a.html", "Sales rose. " * 200),
    ("DOCUMENT_TEXT", "a.txt", "Sales rose. " * 200),
    ("LINES", "a.txt", "\r" * 200),
    ("LINES", "a.jsonl", "{}\n" * 200),
    ("CSV_LINES", "a.csv", "text\n" + "\n" * 200),
    ("LINE_LENGTH", "a.csv", "text,label\n" + '"a\n' + '","a\n' * 200),
    ("ROWS", "a.csv", "text,label\nSales rose,positive\n" + ",positive\n" * 200),
    ("ROWS", "a.jsonl", "1\n" * 200),
    ("COLUMNS", "a.jsonl", "".join(f'{{"{key}": 1}}\n' for key in range(200))),
    ("COLUMNS", "a.csv", "text" + ",a" * 200),
]


@pytest.mark.parametrize(
    ("limit", "name", "text"), CROWDED, ids=[f"{limit}-{name}" for limit, name, _ in CROWDED]
)
def test_too_many_small_things_are_refused(tmp_path, lower, limit, name, text):
    lower(limit, 100)
    assert f"limit of 100 {getattr(limits, limit).of}" in refusal(written(tmp_path / name, text))


def test_a_wide_table_may_have_fewer_rows(tmp_path, lower):
    lower("CELLS", 100)
    path = written(tmp_path / "a.csv", "text,a,b,c\n" + "Sales rose\n" * 26)
    assert "25 rows of 4 columns" in refusal(path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", f"[{'1' * 5000}]", "thousands of digits"),
        ("a.md", "Sales rose.\n\n" + ">" * 200 + " Costs fell.", "levels of nesting"),
        ("a.csv", "text,label\n" + 'a","b\n' * 3000, "quotes that do not pair up"),
    ],
    ids=["deep JSON", "long number", "deep Markdown", "endless quotes"],
)
def test_what_cannot_be_followed_is_named(tmp_path, name, text, cause):
    assert cause in refusal(written(tmp_path / name, text))


def test_a_sentiment_tree_too_deep_for_a_sentence_is_set_aside(tmp_path):
    trees = "(2 So)\n" * 3 + "(2 a " * 2000 + ")" * 2000
    assert "its tree is longer" in read(written(tmp_path / "a.txt", trees))[1].set_aside[0]
