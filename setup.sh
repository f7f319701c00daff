#!/bin/sh
# Installs what Frisket needs to build and test, on Debian 12 or Ubuntu 24.04.
# With --build-only, just what it needs to build.
# The CUDA toolkit is optional, and is not installed here: see README.md.
set -eu

build="gcc g++ make pkg-config libuv1-dev libcjson-dev libv4l-dev libsystemd-dev libpng-dev"
build="$build libturbojpeg0-dev libmicrohttpd-dev libmosquitto-dev help2man dpkg-dev python3-dev"
tests="libcmocka-dev python3-venv qemu-system-x86 busybox-static cpio kmod xz-utils v4l-utils"
tests="$tests systemd clang libclang-rt-dev git curl openssl ffmpeg gstreamer1.0-tools"
tests="$tests gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad"
tests="$tests chromium chromium-driver fonts-dejavu-core prometheus mosquitto mosquitto-clients socat"
checks="clang-format clang-tidy shellcheck eslint node-typescript"
if [ "${1:-}" = --build-only ]; then
    tests=
    checks=
fi

printf 'Installing with apt-get\n  to build: %s\n  to test:  %s\n  to lint:  %s\n' \
    "$build" "$tests" "$checks"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq

# The tests start their own of these servers, which apt would otherwise leave listening.
for server in prometheus mosquitto; do
    if [ -n "$tests" ] && [ -d /run/systemd/system ] && ! command -v $server >/dev/null; then
        echo "Masking $server.service; to run it: systemctl unmask $server"
        $as_root systemctl mask --quiet $server
    fi
done
# shellcheck disable=SC2086 # the lists are meant to split
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    $build $tests $checks
echo "Done. Now run: make demo"
