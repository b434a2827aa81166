"""Comparing training choices, and adapting the base model."""
