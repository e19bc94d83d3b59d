name: Test and build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/cache@v6
        with:
          path: ~/.cache/partlib
          key: data-${{ hashFiles('partlib/datasets/download.py') }}
      - run: make setup
      - name: Fetch the data, so that no notebook is skipped
        run: .venv/bin/python -c "import partlib.datasets as d; d.database_folder(); d.blood_cells_folder()"
      - run: make test

  book:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v6
        with:
          path: ~/.cache/partlib
          key: data-${{ hashFiles('partlib/datasets/download.py') }}
      - run: make lint
      - run: make book
      - run: bash .ci/try-wheel
      # The built book shows the database's photographs, which have no stated licence. It leaves
      # this job only if the owner sets the repository variable PUBLISH_BOOK to true.
      - if: vars.PUBLISH_BOOK == 'true' && github.ref == 'refs/heads/main'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: vars.PUBLISH_BOOK == 'true' && github.ref == 'refs/heads/main'
    needs: [test, book]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
