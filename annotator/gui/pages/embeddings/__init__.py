"""The Embeddings page."""

from annotator.gui.pages.embeddings.page import EmbeddingsPage

__all__ = ["EmbeddingsPage"]
