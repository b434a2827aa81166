name: Bundles

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux bundle needs the C library that it was built on, or a later one.
          - { os: ubuntu-22.04, torch: cpu }
          - { os: ubuntu-22.04, torch: cu132 }
          - { os: windows-latest, torch: cpu }
          - { os: windows-latest, torch: cu132 }
          - { os: macos-latest, torch: cpu }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - name: Install Qt's libraries, and make room for CUDA's
        if: runner.os == 'Linux'
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 \
            libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-image0 libxcb-render-util0
      - name: Install this edition's torch
        run: |
          python -m pip install --upgrade pip
          torch=$(python -c "import run; print(run.TORCH, '--index-url', run.TORCH_INDEX)")
          pip install --no-cache-dir ${torch}${{ matrix.torch }}
      - run: pip install --no-cache-dir --editable ".[bundle]"
      - run: python packaging/build.py
      - uses: actions/upload-artifact@v4
        with:
          name: FinLabel-${{ matrix.os }}-${{ matrix.torch }}
          path: dist/FinLabel-*
          compression-level: 0
          if-no-files-found: error
