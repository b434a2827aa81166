"""FinLabel beside its peers. Run each as `python -m benchmarks.NAME DATA`; see
docs/benchmarks.md."""
