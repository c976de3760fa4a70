"""Neural networks: training them in floats, and rounding them to 8 bits for the device."""
