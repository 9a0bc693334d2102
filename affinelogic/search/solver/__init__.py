"""Finding weights, or showing that there are none."""
