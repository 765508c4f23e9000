"""The classifier that sees covered eyes and mouths."""
