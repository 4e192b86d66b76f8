"""The application layer: typed operations, with no cap on what they return."""
