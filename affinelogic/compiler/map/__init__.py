"""Cut enumeration and covering: choosing a cell for each signal that is needed."""
