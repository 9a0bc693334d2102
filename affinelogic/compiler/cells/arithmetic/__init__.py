"""The cells that compute with integers, and the finding of those integers in a circuit."""
