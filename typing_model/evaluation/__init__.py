"""Scoring a model, or a file of predictions, against labelled mentions."""
