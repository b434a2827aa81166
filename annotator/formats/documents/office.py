"""Word documents, PowerPoint decks and RTF."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

lazy import docx
lazy import pptx
lazy from striprtf.striprtf import rtf_to_text

from annotator.formats import archives, limits
from annotator.formats.about import Piece
from annotator.formats.documents import structure
from annotator.formats.documents.prose import is_prose
from annotator.formats.documents.splitting import is_finished
from annotator.formats.table import Table, TextFile
from model_core.errors import UserError


def read_word(path: Path) -> Iterator[Table]:
    _check_size(path)
    try:
        body = docx.Document(str(path)).element.body
    except (KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path.name} is damaged, or is not a Word file.") from error
    paragraphs = body.xpath(".//w:p[not(ancestor::w:txbxContent)]")
    limits.DOCUMENT_PARTS.check(path.name, len(paragraphs))
    return structure.tables(path.name, _word_pieces(path.name, paragraphs))


def read_slides(path: Path) -> Iterator[Table]:
    _check_size(path)
    try:
        slides = list(pptx.Presentation(str(path)).slides)
    except (KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path.name} is damaged, or is not a PowerPoint file.") from error
    return structure.tables(path.name, _slide_pieces(slides))


def read_rtf(file: TextFile) -> Iterator[Table]:
    try:
        text = rtf_to_text(file.whole(), errors="replace")
    except (LookupError, ValueError) as error:
        raise UserError(f"{file.name} is damaged, or is not an RTF file.") from error
    return structure.tables(file.name, (Piece(line.strip(" \t|")) for line in text.splitlines()))


def _check_size(path: Path) -> None:
    tags = 0
    for _, content in archives.unpacked(path, limits.UNPACKED):
        if b"<" in content[:8]:  # XML, which is held as a tree many times its size
            tags += content.count(b"<") - content.count(b"</") + content.count(b"=")
            limits.WORD_TAGS.check(path.name, tags)


def _word_pieces(name: str, paragraphs: list[Any]) -> Iterator[Piece]:
    for paragraph in paragraphs:
        style = paragraph.style or ""
        # Every run, so as to include tracked insertions and leave out tracked deletions.
        text = "".join(run.text for run in paragraph.xpath(".//w:r[not(ancestor::w:del)]"))
        limits.DOCUMENT_TEXT.check(name, len(text))
        is_heading = style.startswith(("Heading", "Title", "TOC"))
        is_listed = not is_heading and (paragraph.xpath("./w:pPr/w:numPr") or "List" in style)
        first, _, rest = text.strip().partition("\n")
        if rest and not is_prose(first) and not rest[0].islower():  # a speaker, above their words
            yield Piece(" ".join(first.split()))
            text = rest
        if text := " ".join(text.split()):
            is_cell = (
                bool(paragraph.xpath("parent::w:tc")) and not is_finished(text) and len(text) < 80
            )
            yield Piece(("• " if is_listed else "") + text, is_heading=is_heading or is_cell)


def _slide_pieces(slides: Iterable[Any]) -> Iterator[Piece]:
    """Every line of a slide is an item of a list, its title too: that is often the news."""
    for page, slide in enumerate(slides, 1):
        parts = [slide, slide.notes_slide] if slide.has_notes_slide else [slide]
        for paragraph in (p for part in parts for p in part.element.xpath(".//a:p")):
            if text := " ".join(paragraph.text.split()):
                yield Piece(f"• {text}", page)
