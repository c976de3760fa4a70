"""Hand-written C, shipped as package data."""
