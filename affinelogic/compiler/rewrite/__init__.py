"""Passes that turn a circuit into an equal one that maps better."""
