"""Files in and out. Every reader gives `Table`s, and every writer takes a `Sheet`."""
