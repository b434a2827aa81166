"""HTML, including inline-XBRL filings, and Markdown by way of HTML."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

lazy from lxml import etree
lazy from markdown_it import MarkdownIt

from annotator.formats import limits
from annotator.formats.about import Piece
from annotator.formats.documents import filings, prose, structure
from annotator.formats.documents.splitting import is_finished
from annotator.formats.table import Table, TextFile
from model_core.errors import UserError

_BLOCKS = {
    *("p", "div", "li", "td", "th", "tr", "dd", "dt", "br", "hr", "blockquote", "section"),
    *("article", "pre", "caption", "figcaption", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_NOT_PROSE = {
    *("head", "script", "style", "noscript", "template", "nav", "header", "footer", "aside"),
    *("menu", "select", "button", "svg", "ix:header"),
}
_BULLETS = {"•", "●", "▪", "◦", "·"}
_LONGEST_LINE = 5000
_CHROME = {"navigation", "banner", "contentinfo", "menu", "search", "dialog"}  # ARIA roles
_FOOTNOTE_MARK = re.compile(r"[\[(]?[\d,* ]{1,5}[\])]?|Return to text")
_MARKDOWN_MARK = re.compile(r"[\n*_`\[>|]|[-+.)] ")
_CHUNK = re.compile(r".{1,4000}[^<]{0,1000000}", re.DOTALL)  # ends where a tag starts
_OPENING = re.compile(
    r"\s*<(!doctype html|\?xml|!--|html|head|body|div|p|span|article|h\d)\b", re.I
)
_MAX_DEPTH = 500  # of open elements: libxml2 looks through them all at each stray end tag


def read_html(file: TextFile) -> Iterator[Table]:
    source = file.whole()
    return structure.tables(file.name, blocks(file.name, source), known=filings.tagged(source))


def is_html(start: str) -> bool:
    """Whatever its file is called."""
    return bool(_OPENING.match(start)) and "</" in start


def read_markdown(file: TextFile) -> Iterator[Table]:
    source = re.sub(r"\A---\r?\n.*?\n---\r?\n", "", file.whole(), flags=re.DOTALL)
    limits.MARKDOWN_MARKS.check(file.name, sum(1 for _ in _MARKDOWN_MARK.finditer(source)))
    # The parser drops what lies deeper than maxNesting, and says nothing.
    options = {"html": False, "maxNesting": limits.MARKDOWN_DEPTH.most + 2}
    markdown = MarkdownIt("commonmark", options).enable("table")
    tokens = markdown.parse(source)
    limits.MARKDOWN_DEPTH.check(file.name, max((token.level for token in tokens), default=0))
    html = markdown.renderer.render(tokens, markdown.options, {})
    html = re.sub(r"<pre>.*?</pre>", "", html, flags=re.DOTALL)
    return structure.tables(file.name, blocks(file.name, html))


def blocks(name: str, source: str) -> list[Piece]:
    """From the parser's events, because its tree ends in silence at a depth of 2,048."""
    limits.HTML_TAGS.check(name, source.count("<") - source.count("</"))
    page = _Page(name)
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)
    parser.feed(b"")
    for chunk in _CHUNK.finditer(source):
        parser.feed(chunk[0].encode(errors="replace"))
        if overdue := page.overdue_end_tags():
            parser.feed(overdue.encode())
    parser.close()
    for error in parser.feed_error_log.filter_from_fatals():
        raise UserError(f"{name} cannot be read past line {error.line}: {error.message.strip()}")
    pieces = page.pieces
    return [p._replace(page=None) for p in pieces] if pieces and pieces[-1].page == 1 else pieces


class _Page:
    """A target for lxml's parser, which collects the text of each block that is prose."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.pieces: list[Piece] = []
        self._parts: list[str] = []  # of the current block
        self._size = 0
        self._page = 1
        self._open: list[str] = []
        self._clutter_depth = 0  # of the element that is being passed over, or 0
        self._main_depth = 0
        self._has_main = False
        self._row = 0  # the piece at which the table's row began
        self._is_broken = False  # the last piece ended at a line break
        self._marks: dict[int, int] = {}  # by depth, the part at which a footnote mark may start

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(tag)
        depth = len(self._open)
        if not self._main_depth and (tag == "main" or attributes.get("role") == "main"):
            self._enter_main(depth)
        if self._clutter_depth:
            return
        if tag in _BLOCKS or tag in _NOT_PROSE:
            self._end_block(at_line_break=tag == "br")
        if tag == "tr":
            self._row = len(self.pieces)
        if tag == "sup" or (tag == "a" and attributes.get("href", "").startswith("#")):
            self._marks[depth] = len(self._parts)
        elif _is_clutter(tag, attributes):
            self._clutter_depth = depth
            return
        self._page += _breaks_page(attributes.get("style", ""))
        if tag == "li" and not self._parts:
            self.data("• ")

    def data(self, text: str) -> None:
        if not self._clutter_depth and (self._main_depth or not self._has_main):
            self._size += len(text.strip())
            limits.DOCUMENT_TEXT.check(self.name, self._size)
            self._parts.append(text)

    def end(self, tag: str) -> None:
        depth = len(self._open)
        self._open.pop()
        if depth == self._clutter_depth:
            self._clutter_depth = 0
        if (first := self._marks.pop(depth, None)) is not None:
            is_short = len(self._parts) - first < 10
            if is_short and _FOOTNOTE_MARK.fullmatch("".join(self._parts[first:])):
                del self._parts[first:]
        if depth == self._main_depth:
            self._end_block()
            self._main_depth = 0
        elif not self._clutter_depth and tag != "br" and (tag in _BLOCKS or tag in _NOT_PROSE):
            self._end_block(is_heading=tag in _HEADINGS)
            if tag == "tr":
                self._end_row()

    def close(self) -> None:
        self._end_block()

    def overdue_end_tags(self) -> str:
        """For the elements that lie too deep. What is being passed over stays open."""
        kept = max(_MAX_DEPTH, self._clutter_depth, self._main_depth)
        return "".join(f"</{tag}>" for tag in reversed(self._open[kept:]))

    def _enter_main(self, depth: int) -> None:
        """A page that marks its main content is read for that alone."""
        if not self._has_main:
            self.pieces, self._parts, self._marks = [], [], {}
            self._page, self._clutter_depth = 1, 0
        self._has_main, self._main_depth = True, depth

    def _end_block(self, *, is_heading: bool = False, at_line_break: bool = False) -> None:
        if not self._parts:  # as in most cells of a table
            self._marks.clear()
            self._is_broken = False
            return
        text = " ".join("".join(self._parts).split())
        self._parts = ["• "] if text in _BULLETS else []  # an item's text may be in the next block
        self._marks.clear()
        is_text = bool(text) and text not in _BULLETS
        if is_text and self._is_broken and self.pieces and _runs_on(self.pieces[-1].text, text):
            self.pieces[-1] = self.pieces[-1]._replace(text=f"{self.pieces[-1].text} {text}")
        elif is_text:
            self.pieces.append(Piece(text, self._page, is_heading=is_heading))
            limits.DOCUMENT_PARTS.check(self.name, len(self.pieces))
        self._is_broken = at_line_break and is_text

    def _end_row(self) -> None:
        """A row of labels and figures becomes one piece. Tables that lay out prose stay apart."""
        cells = self.pieces[self._row :]
        if len(cells) > 1 and not any(len(c.text) > 40 and is_finished(c.text) for c in cells):
            text = " ".join(cell.text for cell in cells)
            self.pieces[self._row :] = [cells[0]._replace(text=text, is_heading=text[0] != "•")]
        self._row = len(self.pieces)


def _runs_on(line: str, following: str) -> bool:
    """A line break may wrap a sentence, or end a name or a heading."""
    if is_finished(line) or line.endswith(":") or len(line) > _LONGEST_LINE:
        return False
    return following[0].islower() or (following[0] != "•" and not prose.is_title(line[-200:]))


def _is_clutter(tag: str, attributes: Mapping[str, str]) -> bool:
    """Menus and hidden text."""
    hidden = "hidden" in attributes or _hides(attributes.get("style", ""))
    return tag in _NOT_PROSE or attributes.get("role") in _CHROME or hidden


@lru_cache(1024)  # a filing repeats a few long styles many thousands of times
def _hides(style: str) -> bool:
    return bool(re.search(r"display\s*:\s*none", style))


@lru_cache(1024)
def _breaks_page(style: str) -> bool:
    return bool(re.search(r"break-(before|after)\s*:\s*(always|page)", style))
