#!/bin/sh
# Installs what Frisket needs to build and test, on Debian 12 or Ubuntu 24.04.
# The CUDA toolkit is optional, and is not installed here: see README.md.
set -eu

build="gcc g++ make pkg-config libuv1-dev libcjson-dev libv4l-dev libsystemd-dev libpng-dev"
build="$build libturbojpeg0-dev libmicrohttpd-dev libmosquitto-dev"
tests="libcmocka-dev python3-venv qemu-system-x86 busybox-static cpio kmod xz-utils v4l-utils systemd"
checks="clang-format clang-tidy shellcheck"

printf 'Installing with apt-get\n  to build: %s\n  to test:  %s\n  to lint:  %s\n' \
    "$build" "$tests" "$checks"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086 # the lists are meant to split
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    $build $tests $checks
echo "Done. Now run: make demo"
