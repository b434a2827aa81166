"""The window. It draws and listens; `annotator.core` does the work."""
