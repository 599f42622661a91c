title: mlslib
author: the mlslib developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: ["**/_*.md"]

# Papermill has already run the notebooks.
execute:
  execute_notebooks: "off"

bibtex_bibfiles: [references.bib, baselines.bib]

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions: [sphinx-mathjax-offline]
  local_extensions: {reading: _ext, reference: _ext}
  config:
    bibtex_reference_style: author_year
    copybutton_prompt_text: '>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    autodoc_typehints: none
    numpydoc_show_class_members: false
    toc_object_entries_show_parents: hide
    maximum_signature_line_length: 200
    html_use_index: false
    numfig: false
    myst_heading_anchors: 3
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    html_theme_options:
      # Without this, the menu is dead on phones and the search bar appears twice.
      navbar_persistent: []
      home_page_in_toc: true
      use_download_button: true
      use_fullscreen_button: false
      logo:
        text: mlslib
