format: jb-book
root: book/index
parts:
  - caption: The 2004 paper
    chapters:
      - glob: notebooks/0*
      - glob: notebooks/1*
  - caption: The 2002 fusion paper
    chapters:
      - glob: notebooks/2*
  - caption: Past both papers
    chapters:
      - glob: notebooks/3*
  - caption: What came after
    chapters:
      - glob: notebooks/4*
  - caption: Findings
    chapters:
      - file: book/report
      - file: book/explorer
      - file: book/paper-index
      - file: book/glossary
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/detect
      - file: book/manual/train
      - file: book/manual/evaluate
      - file: book/manual/formats
      - file: book/manual/images
      - file: book/manual/many-images
      - file: book/manual/own-classifier
      - file: book/manual/performance
      - file: book/manual/api
      - file: book/contributing
