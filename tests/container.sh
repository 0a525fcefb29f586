#!/usr/bin/env bash
# Builds both images with buildah, and edits a project in each. Needs root on Debian, and no image
# registry: the base images are made from debootstrap and this machine's Rust toolchain.
set -euo pipefail
cd "$(dirname "$0")/.."
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs BUILDAH_FORMAT=docker
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; buildah rm --all >/dev/null; rm -rf "$work"' EXIT

if ! buildah inspect --type image test-rust >/dev/null 2>&1; then
  base=$(buildah from scratch) && root=$(buildah mount "$base")
  debootstrap --variant=minbase trixie "$root" >/dev/null
  grep -rl Acquire:: /etc/apt/apt.conf.d | xargs -r cp -t "$root/etc/apt/apt.conf.d"
  buildah commit -q "$base" test-base
  buildah run "$base" sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends gcc libc6-dev' >/dev/null
  cargo fetch --locked
  buildah copy -q "$base" "$(rustc --print sysroot)" /usr/local
  buildah copy -q "$base" "${CARGO_HOME:-$HOME/.cargo}/registry" /cargo/registry
  buildah config --env CARGO_HOME=/cargo --env CARGO_NET_OFFLINE=true --env PATH=/usr/local/bin:/usr/bin:/usr/sbin "$base"
  buildah commit -q "$base" test-rust
fi

call() { curl -sS --fail-with-body -H 'Authorization: Bearer test' "http://127.0.0.1:18765/v1/$1" ${2:+-d "$2"}; }
field() { python3 -c "import json, sys; print(json.load(sys.stdin)$1)"; }

# The project was saved on the host, under another path than the container's /projects.
mkdir "$work/host" "$work/state"
cp fixtures/projects/{counter.mp4,other.mp4,music.ogg} "$work/host"
sed "s|<mlt |<mlt root=\"$work/host\" |" fixtures/projects/plain.kdenlive > "$work/host/film.kdenlive"
chown -R 4242:4242 "$work/host" "$work/state"

for target in slim full; do
  buildah build -q --pull-never --layers --target $target -t "kdenlive-mcp:$target" \
    --build-arg RUST_IMAGE=test-rust --build-arg BASE_IMAGE=test-base .
  buildah inspect --type image "kdenlive-mcp:$target" | field "['Docker']['config']['Healthcheck']['Test']" | grep -q health
  container=$(buildah from --pull-never "kdenlive-mcp:$target")
  test "$(buildah run "$container" id -u)" = 10001
  # buildah has no read-only mode, but this user can write nowhere else once the shared folders are shut.
  chmod 755 "$(buildah mount "$container")"/{tmp,var/tmp,run/lock}
  inside() {
    buildah run --user 4242:4242 -v "$work/host:/projects" -v "$work/state:/state" \
      -e KDENLIVE_MCP_TOKEN=test -e KDENLIVE_MCP_LISTEN=127.0.0.1:18765 "$container" "$@"
  }
  inside sh -c 'echo $$ > /state/pid; exec kdenlive-mcp' &
  for _ in $(seq 50); do inside kdenlive-mcp health 2>/dev/null && break; sleep 0.2; done

  session=sessions/$(call sessions '{"path":"film.kdenlive"}' | field "['sessionId']")
  music=$(call "$session/audio" '{"expectedRevision":0,"path":"music.ogg"}' | field "['sourceId']")
  call "$session/edits" '{"expectedRevision":1,"operations":[
    {"type":"insert_clip","trackId":"A2","sourceId":"'"$music"'","at":0,"sourceOut":100},
    {"type":"add_title","trackId":"V2","at":0,"durationFrames":25,"text":"Inside"},
    {"type":"ripple_delete","ranges":[{"start":25,"end":225}]}]}' >/dev/null
  call "$session/saves" '{"expectedRevision":2,"path":"'$target'.kdenlive","requireMedia":true}' >/dev/null
  if [ $target = full ]; then
    job=$(call "$session/renders" '{"expectedRevision":2,"path":"film.mp4"}' | field "['jobId']")
    call "jobs/$job?waitSeconds=120" | tee /dev/stderr | field "['result']['frames']" | grep -qx 50
  else
    (call "$session/renders" '{"expectedRevision":2,"path":"film.mp4"}' 2>/dev/null || true) | grep -q MISSING_PROGRAM
  fi
  kill "$(cat "$work/state/pid")" && wait
done

# Kdenlive on the host finds what was imported in the container; otherwise it would show a dialog.
tests/editor/editor.py setup
tests/editor/editor.py resave "$work/host/full.kdenlive" "$work/host/resaved.kdenlive"
grep -q '>music.ogg<' "$work/host/resaved.kdenlive"
echo "both images work"
