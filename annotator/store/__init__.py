"""All SQL. Functions take a `Database` and return plain records."""
