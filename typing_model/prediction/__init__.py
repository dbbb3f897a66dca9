"""From a stored model to types for mentions."""
