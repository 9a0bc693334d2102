"""The colours of every picture: from Okabe and Ito's colour-blind safe set, and never the only cue."""

INK, MUTED, RULE, PAPER = "#1b2430", "#5b6573", "#c9ced6", "#ffffff"
BLUE, VERMILLION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
BLUE_TINT, GREY_TINT, ORANGE_TINT = "#d5e8f5", "#f3f4f6", "#fde9db"
POSITIVE, NEGATIVE = BLUE, "#b84f00"
"""For weights. The vermillion is darkened enough to be read as text."""
