"""A pool of classifiers, the ways to combine them, and their integer forms."""
