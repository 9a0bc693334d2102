"""The checker, which decides whether a network computes a circuit."""
