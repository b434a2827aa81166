"""Word documents."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from annotator.formats.readers import prose, transcripts
from annotator.formats.table import LARGEST_LOADED, Table
from model_core.errors import UserError


def read(path: Path) -> Iterator[Table]:
    import docx

    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo("word/document.xml").file_size > LARGEST_LOADED:
                raise UserError(f"{path.name} unpacks to more than {LARGEST_LOADED / 1e6:.0f} MB.")
        body = docx.Document(str(path)).element.body
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path.name} is locked with a password, or is not a Word file.") from error
    pieces = []
    for paragraph in body.xpath(".//w:p[not(ancestor::w:txbxContent)]"):
        if not (paragraph.style or "").startswith(("Heading", "Title", "TOC")):
            # Every run, so as to include tracked insertions and leave out tracked deletions.
            text = "".join(run.text for run in paragraph.xpath(".//w:r[not(ancestor::w:del)]"))
            listed = paragraph.xpath("./w:pPr/w:numPr") or "List" in (paragraph.style or "")
            pieces.append(prose.Piece(("• " if listed else "") + " ".join(text.split())))
    yield prose.document(path.name, ([p] for p in transcripts.attributed(pieces) if p.text))
