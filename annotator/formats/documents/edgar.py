"""A full EDGAR submission: a header, then the form, its exhibits and files for machines."""

import re
from collections.abc import Iterator
from dataclasses import replace

from annotator.formats import values
from annotator.formats.about import Document, Facts, Piece
from annotator.formats.documents import filings, markup, structure
from annotator.formats.table import Table, TextFile
from model_core.errors import UserError

_START = re.compile(r"(?<![^\r\n])<SEC-(DOCUMENT|HEADER)>")
_TYPE = re.compile(r"<TYPE>(\S+)")
_FOR_READING = "EX-99", "EX-13"  # releases and annual reports; the rest are contracts and data


def is_submission(file: TextFile) -> bool:
    return bool(_START.search(file.start()[:2000]))


def read(file: TextFile) -> Iterator[Table]:
    """The form and its exhibits as one document."""
    header, *parts = file.whole().split("<DOCUMENT>")
    form = _field(header, "CONFORMED SUBMISSION TYPE")
    date = values.parse_date(_field(header, "FILED AS OF DATE")) or ""
    found = Facts(kind=form, company=_field(header, "COMPANY CONFORMED NAME"), date=date)
    sentences, left_out, others = list[Piece](), list[Piece](), list[str]()
    for part in parts:
        kind = named[1] if (named := _TYPE.search(part[:200])) else ""
        text = part.partition("<TEXT>")[2].rpartition("</TEXT>")[0].strip()
        if not (kind == form or kind.startswith(_FOR_READING)) or text.startswith(
            ("<PDF", "begin ")
        ):
            others.append(kind)
            continue
        read = _document(file.name, text)
        found, turns = found.over(read.facts), sentences[-1].turn if sentences else 0
        exhibit = None if kind == form else kind.replace("EX-", "Exhibit ")
        for ours, theirs in ((sentences, read.sentences), (left_out, read.left_out)):
            ours += [p._replace(section=p.section or exhibit, turn=p.turn + turns) for p in theirs]
    if not sentences:
        raise UserError(f"{file.name} holds no sentences.")
    table = structure.table(file.name, Document(found, sentences, left_out))
    unread = f"parts that were not read: {', '.join(dict.fromkeys(others))}"
    yield replace(table, left_out=(unread,) if others else ())


def _field(header: str, name: str) -> str:
    return found[1].strip() if (found := re.search(rf"{name}:([^\r\n]*)", header)) else ""


def _document(name: str, text: str) -> Document:
    if markup.is_html(text.removeprefix("<XBRL>")):
        return structure.document(name, markup.blocks(name, text), known=filings.tagged(text))
    lines = (
        Piece(re.sub(r"</?(PAGE|TABLE|CAPTION|S|C|FN)>", "", t).strip()) for t in text.splitlines()
    )
    return structure.document(name, structure.collected(name, lines), is_wrapped=True)
