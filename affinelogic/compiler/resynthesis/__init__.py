"""Resynthesis of control logic from its function."""
