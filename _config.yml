# Read by `partlib book`, which executes the notebooks and then hands them to Jupyter Book.
title: Detecting objects by their parts
author: the partlib developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build]

# These start first, so that the cores finish together. The order never changes a result.
slowest_chapters: [30_cascade, 07_results, 21_fusion, 31_outside, 32_your_own_object]

execute:
  execute_notebooks: "off"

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
      - partlib.book.stored_notice
      - partbook.site.sphinxext
    nitpicky: true
    default_role: code
    # Figures and tables carry the papers' numbers, not Sphinx's.
    numfig: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    html_theme_options:
      # The default adds a second search box, and a sidebar button that does nothing.
      navbar_persistent: []
