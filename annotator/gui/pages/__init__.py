"""One module for each entry of the sidebar, and the welcome screen."""
