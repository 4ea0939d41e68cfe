name: release
on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: stable
      - run: make dist VERSION="$GITHUB_REF_NAME"
      - name: Run the main job from the archive
        run: |
          tar -xzf dist/racewindow_*_linux_amd64.tar.gz -C "$RUNNER_TEMP"
          PATH=/usr/bin:/bin "$RUNNER_TEMP/racewindow" demo
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
