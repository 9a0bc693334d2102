"""What the plots and the page share: the network to draw, its layout, its lettering and its colours."""
