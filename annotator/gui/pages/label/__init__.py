"""The Label page."""

from annotator.gui.pages.label.page import LabelPage

__all__ = ["LabelPage"]
