"""A module or a package for each entry of the sidebar, and the welcome screen."""
