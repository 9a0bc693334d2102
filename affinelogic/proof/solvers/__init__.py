"""The checker's formulas, and the methods that decide them."""
