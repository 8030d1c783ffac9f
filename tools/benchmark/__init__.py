"""The benchmark behind tools/bench. docs/dev/benchmarks.md describes its method."""
