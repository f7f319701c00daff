#!/bin/bash
# Runs in a guest under systemd, after `make install`. It starts frisket-web and frisket-mqtt as
# the manual says, to show that each works inside its sandbox.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; journalctl -n 40 --no-pager -u "frisket*"' ERR

add_settings() {
    mkdir -p "/etc/systemd/system/$1.service.d"
    printf '[Service]\n%s\n' "$(cat)" >"/etc/systemd/system/$1.service.d/override.conf"
}

# ask TOKEN_FILE PATH [OPTION...]
ask() {
    sed 's/^/Authorization: Bearer /' "/var/lib/frisket-web/$1" |
        curl -sS --noproxy '*' --cacert /etc/frisket/cert.pem -H @- "${@:3}" "https://127.0.0.1:8470/$2"
}

for unit in frisket-web frisket-mqtt; do
    [ "$(systemctl is-enabled $unit)" = disabled ]
done

systemd-sysusers
cat >/etc/frisket/frisket.json <<END
{"cameras": {"cam": {"pattern": "bars", "width": 160, "height": 90, "fps": 5}},
 "pipelines": {"out": {"camera": "cam"}}}
END
umask 077
openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=guest \
    -addext subjectAltName=IP:127.0.0.1 -out /etc/frisket/cert.pem -keyout /etc/frisket/key.pem
echo guest-password >/etc/frisket/mqtt-password
mosquitto_passwd -b -c /run/broker-users cam1 guest-password
printf 'user root\nlistener 1883 127.0.0.1\npassword_file /run/broker-users\n' >/run/broker.conf
umask 022
systemd-run --unit broker /usr/sbin/mosquitto -c /run/broker.conf

add_settings frisket-web <<'END'
LoadCredential=cert:/etc/frisket/cert.pem
LoadCredential=key:/etc/frisket/key.pem
Environment="OPTIONS=--cert %d/cert --key %d/key"
END
add_settings frisket-mqtt <<'END'
LoadCredential=password:/etc/frisket/mqtt-password
Environment="OPTIONS=--broker 127.0.0.1 --user cam1 --password-file %d/password"
END
systemctl daemon-reload
systemctl start frisket frisket-web frisket-mqtt

for _ in $(seq 200); do
    journalctl -u frisket-web | grep 'token is in' >/dev/null && break
    sleep 0.3
done
ask metrics-token metrics | grep -x 'frisket_up 1'
{ ask token api/live -N -d '{"pipelines": ["out"], "width": 64, "fps": 5}' 2>/dev/null || true; } |
    timeout 60 grep -aom1 JFIF
mosquitto_sub -h 127.0.0.1 -u cam1 -P guest-password -t 'frisket/+/pipelines/out' -C 1 -W 60

journalctl --no-pager -u frisket-web -u frisket-mqtt >/run/bridges.log
if grep -qF -e guest-password -f /var/lib/frisket-web/token /run/bridges.log; then false; fi
systemctl stop frisket-web frisket-mqtt broker
for unit in frisket-web frisket-mqtt; do
    [ "$(systemctl show $unit --value -p Result)" = success ]
done
echo "== done"
