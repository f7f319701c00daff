#!/bin/sh
# Runs in the guest, with two vivid cameras: video0 takes USERPTR and video1 refuses it.
# Leaves NAME.json (status) and NAME.raw (a frame) for each scenario; test_vivid.py judges them.
set -eu
build=$1
export FRISKET_SOCKET=/run/frisket/control.sock

ctl() {
    "$build/frisketctl" "$@"
}

await() {
    for _ in $(seq 300); do
        ctl status 2>/dev/null | grep -q "$1" && return
        sleep 0.1
    done
    echo "gave up waiting for: $1"
    ctl status
    exit 1
}

start() {
    echo '{}' >empty.json
    "$@" --config empty.json &
    daemon=$!
    await '^generation'
}

stop() {
    kill "$daemon"
    wait "$daemon"
}

use() {
    ctl set '' "{\"cameras\": {\"cam\": $1}, \"pipelines\": {\"out\": {\"camera\": \"cam\"${2:-}}}}"
}

record() {
    ctl cat out --raw --frames 1 >"$1.raw"
    ctl status --json >"$1.json"
}

for node in 0 1; do
    v4l2-ctl -d $node -c osd_text_mode=2,test_pattern=1
done
hd='"width": 1920, "height": 1080, "format": "yuyv"'

start "$build/frisketd" --engine cpu
use "{\"device\": \"/dev/video0\", $hd}"
record userptr
use "{\"device\": \"/dev/video1\", $hd, \"buffers\": 3}"
record mmap
use "{\"device\": \"/dev/video1\", $hd, \"memory\": \"userptr\"}"
await '^cam *failed'
ctl status --json >userptr-only.json
use '{"device": "/dev/video0", "width": 1000, "height": 1000}'
await 'nearest mode'
ctl status --json >no-such-mode.json
for format in gray8 gray16 uyvy nv12 yuv420 rgb24; do
    use "{\"device\": \"/dev/video0\", \"width\": 640, \"height\": 360, \"format\": \"$format\"}"
    record $format
done

use '{"device": "/dev/video0"}'
record defaults
v4l2-ctl -d 0 -c inject_v4l2_buf_flag_error=1
ctl cat out --raw --frames 10 >/dev/null
v4l2-ctl -d 0 -c percentage_of_dropped_buffers=100
await 'timeout_ms'
ctl status --json >silent.json
v4l2-ctl -d 0 -c percentage_of_dropped_buffers=0
await '^cam *streaming'
echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind
await 'No such file'
ctl status --json >unplugged.json
echo vivid.0 >/sys/bus/platform/drivers/vivid/bind
v4l2-ctl -d 0 -c osd_text_mode=2,test_pattern=1
await '^cam *streaming'
record replugged
stop

[ -x "$build/tests/frisketd-standin" ] || exit 0
band=', "mask": [{"type": "rect", "y": 0.49, "width": 1, "height": 0.02}], "slots": 2'
start "$build/tests/frisketd-standin" --engine cuda
use "{\"device\": \"/dev/video0\", $hd}" "$band"
record cuda-userptr
stop

# The first registration is the ring's, and the second the driver's first buffer.
start env STANDIN_FAIL=cudaHostRegister:2 "$build/tests/frisketd-standin" --engine cuda
use "{\"device\": \"/dev/video0\", $hd, \"memory\": \"mmap\"}" "$band"
record cuda-copy
stop
