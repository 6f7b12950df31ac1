"""Ogham beside DuckDB on seeded workloads. docs/benchmarks.md has the method."""
