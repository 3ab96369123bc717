name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          allow-prereleases: true
          python-version: |
            3.10
            3.11
            3.12
            3.13
            3.14
            3.14t
            3.15
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - run: bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.13
      - run: python -m pip install -e ".[test]"
      - run: python -m pytest -q tests/test_docs.py tests/versions tests/core
      - run: python -m funcser compat --serializer funcser --strategy default --programs 10
