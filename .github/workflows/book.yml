name: Test and publish the book

on:
  push:
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.ref != 'refs/heads/main' }}

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run

  # The README's two commands, where a user runs them.
  platforms:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel, windows-latest]
        python: ["3.13"]
        job: [book, test]
        # The tests' dependencies have no wheels for this Python yet.
        include:
          - { os: ubuntu-latest, python: "3.15", job: book }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python make.py ${{ matrix.job }}

  # Both ends of the ranges in pyproject.toml, without the pins.
  dependencies:
    name: ${{ matrix.name }} dependencies
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: lowest, resolution: lowest-direct, python: "3.11" }
          - { name: latest, resolution: highest, python: "3.14" }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install uv
      - run: uv pip install --system --resolution ${{ matrix.resolution }} --editable ".[book,cluster,test]"
      - run: pytest -q -n auto --ignore tests/book --doctest-modules tests mlslib

  build:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # A push reuses the folds whose code and data are unchanged; the weekly build starts cold.
      - if: github.event_name == 'push'
        uses: actions/cache@v6
        with:
          path: build/results
          key: results-${{ github.sha }}
          restore-keys: results-
      - run: make book PROFILE=standard OPTIONS=--check
      - uses: actions/upload-pages-artifact@v5
        with:
          path: build/html

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
