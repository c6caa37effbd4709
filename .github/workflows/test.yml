name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11" }
          - { os: windows-latest, python: "3.12" }
          - { os: macos-15, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      # Linux gets torch's CUDA build, and a second copy in pip's cache could fill the disk.
      PIP_NO_CACHE_DIR: "1"
      # The virtual Apple GPU otherwise reports that it is out of memory at once.
      PYTORCH_MPS_HIGH_WATERMARK_RATIO: "0.0"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install software OpenGL
        if: runner.os == 'Windows'
        uses: pyvista/setup-headless-display-action@v4
      - name: Make room for the viewer's window
        if: runner.os == 'Windows'
        shell: powershell
        run: Set-DisplayResolution -Width 1920 -Height 1080 -Force
      - run: python run.py check
        if: runner.os == 'Linux'
      - run: python run.py test
