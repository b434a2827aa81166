"""FinLabel: label financial sentences while a model learns from them."""

__version__ = "0.1.0"
