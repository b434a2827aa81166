"""Running jobs in another process. The jobs themselves are in `annotator.core`."""
