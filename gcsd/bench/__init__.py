"""The measurements behind docs/performance.md. Each part gives a dictionary of figures."""
