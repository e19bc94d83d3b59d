# Read by `jupyter-book build .` and by `partlib book`.
title: Detecting objects by their parts
author: the partlib developers
copyright: "2027"
only_build_toc_files: true
# A chapter's page is made from its script. No other Python file is a page, nor is a copy such as
# 05_search-Copy1.py.
exclude_patterns: [".*", "**/.*", _build, "notebooks/[0-9]*.ipynb", "[!0-9]*.py", "**/[!0-9]*.py",
  "notebooks/*[!A-Za-z0-9_]*.py"]

# These start first, so that the cores finish together. The order never changes a result.
slowest_chapters: [07_results, 21_fusion, 08_analysis, 30_cascade, 20_ica_and_boosting,
  32_your_own_object]

execute:
  # partbook.site.sphinxext fills the cache, and drops it when the library changes.
  execute_notebooks: cache

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

latex:
  use_jupyterbook_latex: false

bibtex_bibfiles: [book/references.bib]

sphinx:
  recursive_update: true
  config:
    # Listed in full to leave out sphinx_thebe, which throws a script error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - partbook.site.sphinxext
    # partbook.site.sphinxext turns a script's text into a notebook's before this reads it.
    nb_custom_formats:
      .py: [nbformat.reads, {as_version: 4}]
    # A record's type is unknown to MyST-NB, which still warns of an output that it cannot show.
    suppress_warnings: [mystnb.unknown_mime_type]
    nitpicky: true
    # Docstrings give types in words, such as "(n, 4) array", which name no class.
    nitpick_ignore_regex: [["py:class", ".*"]]
    default_role: code
    # Figures and tables carry the papers' numbers, not Sphinx's.
    numfig: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    # Unset, the theme logs an error in the browser.
    html_context: {default_mode: auto}
    html_static_path: [book/static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_theme_options:
      # The default adds a second search box, and a sidebar button that does nothing.
      navbar_persistent: []
