"""Tests for verifiers of neural networks: properties whose true answers are known."""
