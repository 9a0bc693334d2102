"""The builder, which turns a Python function over Bit and Word values into a circuit."""
