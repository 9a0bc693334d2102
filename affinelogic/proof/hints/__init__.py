"""One module for each link of the compiler's account of a network."""
