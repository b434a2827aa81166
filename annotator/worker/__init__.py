"""Running jobs in another process, and the jobs that need a model."""
