"""Long division and square roots: found by their function, and built with their words kept as limbs."""
