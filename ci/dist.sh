#!/usr/bin/env bash
# Builds the release archives. Run it through `make dist`, which builds the probes first.
set -euo pipefail
version=$1 ldflags=$2
out=${DIST:-dist}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$out"
rm -f "$out"/racewindow_*.tar.gz
cp README.md LICENSE "$stage"
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -ldflags "$ldflags" -o "$stage/racewindow" ./harness/cmd/racewindow
  tar -czf "$out/racewindow_${version}_${platform/\//_}.tar.gz" -C "$stage" racewindow README.md LICENSE
done
cd "$out"
shasum -a 256 racewindow_*.tar.gz | tee checksums.txt
