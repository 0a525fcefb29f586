#!/usr/bin/env bash
# Installs the packaged crate, and the last commit by its git URL, outside the checkout. Each must cut the sample.
set -euo pipefail
cd "$(dirname "$0")/.."
repository=$PWD work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target}

cargo package --quiet --allow-dirty --no-verify
tar -xf "$CARGO_TARGET_DIR"/package/kdenlive-mcp-*.crate -C "$work"
cd "$work"
cargo install --quiet --locked --root from-crate --path kdenlive-mcp-*/
cargo install --quiet --locked --root from-git --git "file://$repository" kdenlive-mcp
rm -r kdenlive-mcp-*/

for installed in from-crate from-git; do
  TMPDIR=$work "$installed/bin/kdenlive-mcp" --listen 127.0.0.1:0 --state-dir "$work/state" --log warn > printed &
  for _ in $(seq 50); do grep -q mcpServers printed && break; sleep 0.1; done
  sed -n '/^Or give/q; s/^  //p' printed | sh | grep -q '"sourcePreserved":true'
  kill $! && wait
  echo "$installed works"
done
