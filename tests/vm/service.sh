#!/bin/bash
# service.sh CHECKOUT: runs in a guest under systemd, beside two versions of the package.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; journalctl -n 40 --no-pager -u "frisket*"' ERR

step() { echo "== $SECONDS s: $*"; }
property() { systemctl show frisket --value -p "$1"; }
has_frames() { frisketctl cat out --raw --frames 1 --timeout 60 >/dev/null; }
package() { dpkg --no-triggers --force-depends,unsafe-io "$@" 2>&1 | sed "/^ /d; /warning/d"; }
has() { grep -- "$1" >/dev/null; }
as_guest() { setpriv --reuid 4242 --regid "$1" --clear-groups "${@:2}"; }

# fails TEXT COMMAND...
fails() {
    local output
    ! output=$("${@:2}" 2>&1) && has "$1" <<<"$output"
}

eventually() {
    for _ in $(seq 300); do
        if eval "$1"; then return; fi
        sleep 0.3
    done
    return 1
}

write_config() {
    cat >/etc/frisket/frisket.json <<END
{"cameras": {"cam": {"device": "/dev/video0", "width": 640, "height": 360, "fps": 5}},
 "pipelines": {"out": {"camera": "cam", "slots": $1}},
 "sockets": {"detector": {"read": ["out"], "group": "4343"}}}
END
}

# The manual's commands, less what needs a compiler, a network or a keyboard.
install_as_the_manual_says() (
    # shellcheck disable=SC2317 # the example calls these
    {
        sudo() { "$@"; }
        make() { [[ $* == deb ]] && mkdir build && cp frisket_1_*.deb build; }
        apt() { [[ $1 == install ]] && package -i "$2"; }
        sudoedit() { test -f "$1" && echo '{"cameras": {"first": {"pattern": "bars", "fps": 1}}}' >"$1"; }
    }
    USER=nobody
    eval "$(cat install.example)"
)

step install, away from the checkout
mount -t tmpfs tmpfs "$1"
rm -f /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/docker*
# The host's list of files would take dpkg a minute to read, each time.
mount -t tmpfs tmpfs /var/lib/dpkg
mkdir -p /etc/systemd/system/frisket.service.d /var/lib/dpkg/{info,updates}
printf '[Service]\nWatchdogSec=15\nMemoryMax=150M\n' >/etc/systemd/system/frisket.service.d/test.conf
install_as_the_manual_says
id -nG nobody | has frisket
frisketctl status | has '^first '
systemctl is-active frisket
[[ $(systemctl is-enabled frisket.service frisket.socket | sort -u) == enabled ]]
[[ -z $(find /etc/systemd/system -name 'frisket-*') ]]
[[ $(stat -c '%U %G %a' /run/frisket/control.sock) == 'frisket frisket 660' ]]
grep -P '^Seccomp:\t2' "/proc/$(property MainPID)/status"

step reload, and the doctor on a camera that is closed to the service
write_config 4
systemctl reload frisket
eventually "property StatusText | has '0 of 1 cameras.*Permission denied'"
fails 'cannot open /dev/video0' frisketctl doctor
fails 'usermod -aG frisket' as_guest 4242 frisketctl doctor
chgrp video /dev/video0
chmod 660 /dev/video0

step the main job, in the sandbox
has_frames
frisketctl status --json | has '"memory":.*"userptr"'
eventually "property StatusText | has '1 of 1 cameras and 1 of 1 pipelines streaming'"
frisketctl doctor
journalctl -u frisket -p err -o cat | has '^camera cam: failed'

step a limited socket, for a group that the daemon is not in
limited=(frisketctl --socket /run/frisket/detector/frisket.sock)
as_guest 4343 "${limited[@]}" cat out --raw --frames 1 --timeout 60 >/dev/null
fails 'limited socket' as_guest 4343 "${limited[@]}" config
fails 'ermission' as_guest 4242 "${limited[@]}" status
folder=$(stat -c %i /run/frisket/detector)

step a bad file fails the reload alone
frisketctl set /cameras/cam/privacy/window '{"type": "rect", "width": 0.5, "height": 0.5}'
write_config 0
fails failed systemctl reload frisket
write_config 5
systemctl reload frisket

step too little memory in the control group
first=$(property MainPID)
frisketctl set /memory_limit_mb 100000
fails 'bytes are needed' frisketctl set /pipelines/big \
    '{"camera": "cam", "slots": 64, "ops": [{"op": "convert", "format": "rgbf32p"}]}'
has_frames
[[ $(property MainPID) == "$first" ]]

step the watchdog, which a missing camera does not set off
echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind
sleep 17
[[ $(property MainPID) == "$first" ]]
kill -STOP "$first"
eventually "[[ \$(property NRestarts) == 1 ]] && systemctl -q is-active frisket"
journalctl -u frisket -o cat | has 'Watchdog timeout'
echo vivid.0 >/sys/bus/platform/drivers/vivid/bind
chgrp video /dev/video0
chmod 660 /dev/video0
has_frames

step socket activation, on a full disk
systemctl stop frisket.service
[[ $(property Result) == success ]]
cp -a /var/lib/frisket /tmp/state
mount -t tmpfs -o size=64k tmpfs /var/lib/frisket
cp -a /tmp/state/. /var/lib/frisket
fails 'No space' dd if=/dev/zero of=/var/lib/frisket/filler
fails 'No space left' frisketctl remove /cameras/cam/privacy/window
cmp /tmp/state/state.json /var/lib/frisket/state.json
frisketctl config | has window
umount /var/lib/frisket

step the live page, which is off until it is started
systemctl start frisket-web
eventually "test -s /var/lib/frisket-web/metrics-token"
eventually "busybox wget -qO- --header 'Authorization: Bearer $(cat /var/lib/frisket-web/metrics-token)' \
    http://127.0.0.1:8470/metrics | has 'camera=\"cam\"'"

step upgrade
first=$(property MainPID)
package -i frisket_2_*.deb
[[ $(property MainPID) != "$first" ]]
has_frames
frisketctl config --diff | has window
frisketctl config | has '"slots":.*5'
[[ $(stat -c %i /run/frisket/detector) == "$folder" ]]

step remove and purge
package -r frisket
fails inactive systemctl is-active frisket.service frisket.socket frisket-web.service
[[ -e /var/lib/frisket/state.json && -e /etc/frisket/frisket.json && ! -e /usr/bin/frisketd ]]
rm -r /etc/systemd/system/frisket.service.d
package -P frisket
[[ -z $(find /etc /run /var/lib{,/private} /var/cache /usr/lib /usr/share/doc -maxdepth 1 -name '*frisket*') ]]
[[ -z $(find /etc/systemd /usr/lib/systemd/system -name '*frisket*') ]]
step 'done'
