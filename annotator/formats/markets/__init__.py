"""Readers of prices and dated scores."""
