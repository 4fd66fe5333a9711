"""Principle-guided scenario simulation (PGSS): a language model writes whole meetings (docs/simulate.md)."""
