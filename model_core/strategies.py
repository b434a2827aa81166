"""The sampling strategies by name, for menus and flags. `acquisition` runs them."""

STRATEGIES = {
    "breaking-ties": "Close calls (breaking ties)",  # Luo et al. 2005
    "entropy": "Most undecided (entropy)",  # Holub et al. 2008
    "least-confidence": "Least confident",  # Lewis and Gale 1994
    "badge": "Uncertain and varied (BADGE)",  # Ash et al. 2020
    "contrastive": "Unlike its neighbours (contrastive)",  # Margatina et al. 2021
    "random": "Random",
}
DEFAULT_STRATEGY = "breaking-ties"
