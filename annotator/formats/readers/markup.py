"""HTML, including inline-XBRL filings, and Markdown by way of HTML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotator.formats.readers import prose, transcripts
from annotator.formats.table import Table, text_lines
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


def read_html(path: Path) -> Iterator[Table]:
    yield _document(path.name, "".join(text_lines(path)()))


def read_markdown(path: Path) -> Iterator[Table]:
    from markdown_it import MarkdownIt

    source = re.sub(r"\A---\r?\n.*?\n---\r?\n", "", "".join(text_lines(path)()), flags=re.DOTALL)
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(source)
    yield _document(path.name, re.sub(r"<pre>.*?</pre>", "", html, flags=re.DOTALL))


def _document(name: str, source: str) -> Table:
    from lxml import etree, html

    try:
        root = html.document_fromstring(
            source.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True)
        )
    except etree.ParserError as error:
        raise UserError(f"{name} holds no sentences.") from error
    main = root.xpath("//main | //*[@role='main']")
    pieces = list(_blocks(main[0] if main else root))
    if pieces and pieces[-1].page == 1:
        pieces = [piece._replace(page=None) for piece in pieces]
    return prose.document(name, ([piece] for piece in transcripts.attributed(pieces) if piece.text))


def _blocks(root: Any) -> Iterator[prose.Piece]:
    from lxml import etree

    parts: list[str] = []
    page = 1
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, node in walk:
        is_element = event in ("start", "end")
        is_edge = is_element and (node.tag in _BLOCKS or node.tag in _NOT_PROSE or node is root)
        if is_edge and (text := " ".join("".join(parts).split())) and text != "•":
            yield prose.Piece(text, page)
            parts = []
        if event != "start":
            parts.append(node.tail or "")
        elif _is_clutter(node):
            walk.skip_subtree()
        else:
            page += bool(_PAGE_BREAK.search(node.get("style", "")))
            parts += ["• "] * (node.tag == "li" and not "".join(parts).strip()) + [node.text or ""]


def _is_clutter(node: Any) -> bool:
    """Menus, hidden text, and the marks that point to footnotes."""
    if node.tag == "sup" or (node.tag == "a" and node.get("href", "").startswith("#")):
        return bool(re.fullmatch(r"[\[(]?[\d,* ]{1,5}[\])]?|Return to text", node.text_content()))
    hidden = "hidden" in node.attrib or _HIDDEN.search(node.get("style", ""))
    return node.tag in _NOT_PROSE or node.get("role") in _CHROME or bool(hidden)
