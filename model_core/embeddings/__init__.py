"""Sentence vectors: making them, judging them, tuning them and searching them."""
