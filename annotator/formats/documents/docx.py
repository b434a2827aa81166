"""Word documents."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotator.formats import archives, limits
from annotator.formats.documents import prose, transcripts
from annotator.formats.table import Table
from model_core.errors import UserError


def read(path: Path) -> Iterator[Table]:
    import docx

    tags = 0
    for _, content in archives.unpacked(path, limits.UNPACKED):
        if b"<" in content[:8]:  # XML, which python-docx holds as a tree many times its size
            tags += content.count(b"<") - content.count(b"</") + content.count(b"=")
            limits.WORD_TAGS.check(path.name, tags)
    try:
        body = docx.Document(str(path)).element.body
    except (KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path.name} is damaged, or is not a Word file.") from error
    paragraphs = body.xpath(".//w:p[not(ancestor::w:txbxContent)]")
    limits.DOCUMENT_PARTS.check(path.name, len(paragraphs))
    pieces = prose.collected(path.name, _pieces(path.name, paragraphs))
    yield prose.document(path.name, ([p] for p in transcripts.attributed(pieces) if p.text))


def _pieces(name: str, paragraphs: list[Any]) -> Iterator[prose.Piece]:
    for paragraph in paragraphs:
        if not (paragraph.style or "").startswith(("Heading", "Title", "TOC")):
            # Every run, so as to include tracked insertions and leave out tracked deletions.
            text = "".join(run.text for run in paragraph.xpath(".//w:r[not(ancestor::w:del)]"))
            limits.DOCUMENT_TEXT.check(name, len(text))
            listed = paragraph.xpath("./w:pPr/w:numPr") or "List" in (paragraph.style or "")
            yield prose.Piece(("• " if listed else "") + " ".join(text.split()))
