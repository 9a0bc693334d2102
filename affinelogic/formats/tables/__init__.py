"""Truth tables in files."""
