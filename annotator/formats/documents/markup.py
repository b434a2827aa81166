"""HTML, including inline-XBRL filings, and Markdown by way of HTML."""

import re
from collections.abc import Iterator, Mapping

from annotator.formats import limits
from annotator.formats.documents import prose, transcripts
from annotator.formats.table import Table, TextFile
from model_core.errors import UserError

_BLOCKS = {
    *("p", "div", "li", "td", "th", "tr", "dd", "dt", "br", "hr", "blockquote", "section"),
    *("article", "pre", "caption", "figcaption"),
}
_NOT_PROSE = {
    *("head", "script", "style", "noscript", "template", "nav", "header", "footer", "aside"),
    *("menu", "select", "button", "svg", "h1", "h2", "h3", "h4", "h5", "h6", "ix:header"),
}
_CHROME = {"navigation", "banner", "contentinfo", "menu", "search", "dialog"}  # ARIA roles
_HIDDEN = re.compile(r"display\s*:\s*none")
_PAGE_BREAK = re.compile(r"break-(before|after)\s*:\s*(always|page)")
_FOOTNOTE_MARK = re.compile(r"[\[(]?[\d,* ]{1,5}[\])]?|Return to text")
_MARKDOWN_MARK = re.compile(r"[\n*_`\[>|]|[-+.)] ")
_CHUNK = re.compile(r".{1,4000}[^<]{0,1000000}", re.DOTALL)  # ends where a tag starts
_MAX_DEPTH = 500  # of open elements: libxml2 looks through them all at each stray end tag


def read_html(file: TextFile) -> Iterator[Table]:
    source = file.whole()
    limits.HTML_TAGS.check(file.name, source.count("<") - source.count("</"))
    yield _document(file.name, source)


def read_markdown(file: TextFile) -> Iterator[Table]:
    from markdown_it import MarkdownIt

    source = re.sub(r"\A---\r?\n.*?\n---\r?\n", "", file.whole(), flags=re.DOTALL)
    limits.MARKDOWN_MARKS.check(file.name, sum(1 for _ in _MARKDOWN_MARK.finditer(source)))
    # The parser drops what lies deeper than maxNesting, and says nothing.
    options = {"html": False, "maxNesting": limits.MARKDOWN_DEPTH.most + 2}
    markdown = MarkdownIt("commonmark", options).enable("table")
    tokens = markdown.parse(source)
    limits.MARKDOWN_DEPTH.check(file.name, max((token.level for token in tokens), default=0))
    html = markdown.renderer.render(tokens, markdown.options, {})
    yield _document(file.name, re.sub(r"<pre>.*?</pre>", "", html, flags=re.DOTALL))


def _document(name: str, source: str) -> Table:
    pieces = _blocks(name, source)
    if pieces and pieces[-1].page == 1:
        pieces = [piece._replace(page=None) for piece in pieces]
    return prose.document(name, ([piece] for piece in transcripts.attributed(pieces) if piece.text))


def _blocks(name: str, source: str) -> list[prose.Piece]:
    """From the parser's events, because its tree ends in silence at a depth of 2,048."""
    from lxml import etree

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
    return page.pieces


class _Page:
    """A target for lxml's parser, which collects the text of each block that is prose."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.pieces: list[prose.Piece] = []
        self._parts: list[str] = []  # of the current block
        self._size = 0
        self._page = 1
        self._open: list[str] = []
        self._clutter_depth = 0  # of the element that is being passed over, or 0
        self._main_depth = 0
        self._has_main = False
        self._marks: dict[int, int] = {}  # by depth, the part at which a footnote mark may start

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(tag)
        depth = len(self._open)
        if not self._main_depth and (tag == "main" or attributes.get("role") == "main"):
            self._enter_main(depth)
        if self._clutter_depth:
            return
        if tag in _BLOCKS or tag in _NOT_PROSE:
            self._end_block()
        if tag == "sup" or (tag == "a" and attributes.get("href", "").startswith("#")):
            self._marks[depth] = len(self._parts)
        elif _is_clutter(tag, attributes):
            self._clutter_depth = depth
            return
        self._page += bool(_PAGE_BREAK.search(attributes.get("style", "")))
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
        elif not self._clutter_depth and (tag in _BLOCKS or tag in _NOT_PROSE):
            self._end_block()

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

    def _end_block(self) -> None:
        text = " ".join("".join(self._parts).split())
        self._parts = ["• "] if text == "•" else []  # an item's text may be in a block inside it
        self._marks.clear()
        if text and text != "•":
            self.pieces.append(prose.Piece(text, self._page))
            limits.DOCUMENT_PARTS.check(self.name, len(self.pieces))


def _is_clutter(tag: str, attributes: Mapping[str, str]) -> bool:
    """Menus and hidden text."""
    hidden = "hidden" in attributes or _HIDDEN.search(attributes.get("style", ""))
    return tag in _NOT_PROSE or attributes.get("role") in _CHROME or bool(hidden)
