"""Takes in other tools' data."""
