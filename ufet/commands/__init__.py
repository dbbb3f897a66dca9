"""The commands, each a thin call inward."""
