"""The measurements in docs/performance.md. `python -m benchmarks` runs them all."""
