"""ADNI downloads, and the merged tables derived from them."""
