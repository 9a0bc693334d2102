"""One module a kind of cell: where it applies, and how it is built."""
