"""Files in and out: importing, splits, exporting and scoring."""
