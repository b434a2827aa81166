"""Icons, the style sheet, the default guidelines and the demo. Installed as `annotator._assets`."""
