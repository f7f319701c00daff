#!/bin/sh
# A short tour, on the built-in scene. Usage: demo.sh BUILD_FOLDER [PICTURE_FOLDER]
set -eu
build=$1
pictures=${2:-$build}
runtime=$(mktemp -d)
export FRISKET_SOCKET="$runtime/control.sock"

say() {
    printf '\n== %s\n' "$1"
}

frisketctl() {
    echo "\$ frisketctl $*" >&2
    "$build/frisketctl" "$@"
}

say "Starting the daemon on a 1080p scene, with a mask of what moves"
"$build/frisketd" --config "$(dirname "$0")/../config/examples/demo.json" --runtime-dir "$runtime" &
daemon=$!
trap 'kill $daemon 2>/dev/null; wait $daemon; rm -r "$runtime"' EXIT
until "$build/frisketctl" status >/dev/null 2>&1; do
    kill -0 $daemon
    sleep 0.05
done

say "Reading 180 frames from shared memory, in another process"
echo "$(frisketctl cat moving --raw --frames 180 | wc -c) bytes"
frisketctl snapshot moving "$pictures/demo-motion.png"
frisketctl status

say "Changing the mask over the socket, between two frames"
frisketctl set /pipelines/moving/mask/- \
    '{"type": "ellipse", "x": 0.55, "y": 0.05, "width": 0.44, "height": 0.6}'
frisketctl watch frame --frames 1
frisketctl snapshot moving "$pictures/demo-changed.png"

say "The pictures are $pictures/demo-motion.png and $pictures/demo-changed.png"
