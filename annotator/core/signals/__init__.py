"""Whether sentiment predicts returns: scores for dated text, backtests and forecasts."""
