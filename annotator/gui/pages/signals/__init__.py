"""The Signals page."""

from annotator.gui.pages.signals.page import SignalsPage

__all__ = ["SignalsPage"]
