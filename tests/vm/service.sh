#!/bin/sh
# Runs in a guest under systemd, in which `make install` has put the unit and the programs.
set -eu
systemd-sysusers
chgrp video /dev/video0
chmod 660 /dev/video0
mkdir -p /etc/frisket
echo '{"cameras": {"cam": {"device": "/dev/video0"}}, "pipelines": {"out": {"camera": "cam"}}}' \
    >/etc/frisket/frisket.json

systemctl start frisket
frisketctl cat out --raw --frames 1 >/dev/null
frisketctl status --json >service.json
stat -c '%U %G %a' /run/frisket/control.sock >socket.txt
systemctl stop frisket
systemctl show frisket -p Result -p ExecMainStatus >stopped.txt
