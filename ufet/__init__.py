"""The front door: commands, recipes, the spaCy component and the Python API."""
