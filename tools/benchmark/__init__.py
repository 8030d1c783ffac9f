"""The benchmark behind tools/bench. docs/performance.md describes its method."""
