"""The Model page."""

from annotator.gui.pages.model.page import ModelPage

__all__ = ["ModelPage"]
