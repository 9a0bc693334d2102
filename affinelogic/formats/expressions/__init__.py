"""Logic that is typed as text, or given as SymPy expressions."""
