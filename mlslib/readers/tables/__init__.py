"""Tables of text, spreadsheets and statistics programs, read as people save them."""
