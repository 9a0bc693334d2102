"""The Program, the back end that turns it into matrices, the composer, and the record of hints."""
