"""Single adders and their ripples: prefix trees, comparisons, carry selects and merged full adders."""
