"""The learning engine: texts and arrays in, arrays out. It knows no window and no database."""
