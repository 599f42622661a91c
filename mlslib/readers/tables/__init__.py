"""Text and Excel tables, read as people save them."""
