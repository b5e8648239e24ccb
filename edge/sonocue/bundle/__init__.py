"""The one file that holds a model."""
