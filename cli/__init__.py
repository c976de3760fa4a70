"""Commands, progress bars and reports."""
