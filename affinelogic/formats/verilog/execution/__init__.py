"""Executing the expressions and statements of one process on gates."""
