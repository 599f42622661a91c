format: jb-book
root: index
chapters:
  - file: zhou_complete
