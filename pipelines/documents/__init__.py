"""Whole documents for a model to type: read, parse, and lead each mention back to its place. No Beam."""
