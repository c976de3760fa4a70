"""The model file, C emitters and templates, and firmware images."""
