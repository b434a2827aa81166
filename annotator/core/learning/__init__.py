"""What the model does: rounds and when they run, ranking, evaluation and simulation."""
