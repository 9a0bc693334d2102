"""The blocks of a report, and their form in a terminal, in Markdown and in LaTeX."""
