#!/bin/bash
# Runs in a guest under systemd, after `make install`. It starts the daemon, frisket-web and
# frisket-mqtt with the manual's own examples, to show that each works inside its sandbox.
set -euo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; journalctl -n 40 --no-pager -u "frisket*"' ERR

wait_for_page() {
    for _ in $(seq 200); do
        if busybox nc 127.0.0.1 8470 </dev/null 2>/dev/null; then return; fi
        sleep 0.3
    done
    return 1
}

# The host has run `make install`, and ldconfig and reloads are slow in a guest. The page's unit
# counts as started before it listens.
type_example() (
    # shellcheck disable=SC2317 # the examples call it
    sudo() {
        case $* in
        'make install' | ldconfig) ;;
        *'--now frisket-web') "$@" --no-reload && wait_for_page ;;
        *'--now frisket') "$@" --no-reload ;;
        *) "$@" ;;
        esac
    }
    eval "$(cat "$1.example")"
)

add_settings() {
    install -D -m 644 "$1_settings.example" "/etc/systemd/system/frisket-$1.service.d/override.conf"
}

# ask TOKEN_FILE PATH [OPTION...]
ask() {
    sed 's/^/Authorization: Bearer /' "/var/lib/frisket-web/$1" |
        curl -sS --cacert /etc/frisket/cert.pem -H @- "${@:3}" "https://cam1.example.org:8470/$2"
}

for unit in frisket-web frisket-mqtt; do
    [ "$(systemctl is-enabled $unit)" = disabled ]
done

cat >/etc/frisket/frisket.json <<END
{"cameras": {"cam": {"pattern": "bars", "width": 160, "height": 90, "fps": 5}},
 "pipelines": {"out": {"camera": "cam"}}}
END
type_example install
systemctl is-active frisket
token=$(type_example web)
[[ -n $token && $token == "$(cat /var/lib/frisket-web/token)" ]]
type_example metrics | grep -x 'frisket_up 1'

# The guest has no network. It is both of the manual's hosts, and its own authority.
echo '127.0.0.1 localhost cam1.example.org broker.example.org' >/etc/hosts
umask 077
openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=guest \
    -addext subjectAltName=DNS:cam1.example.org,DNS:broker.example.org \
    -out /etc/frisket/cert.pem -keyout /etc/frisket/key.pem
echo guest-password >/etc/frisket/mqtt-password
mosquitto_passwd -b -c /run/broker-users cam1 guest-password
umask 022
install -m 644 /etc/frisket/cert.pem "/etc/ssl/certs/$(openssl x509 -noout -hash -in /etc/frisket/cert.pem).0"
cat >/run/broker.conf <<END
user root
listener 8883 127.0.0.1
password_file /run/broker-users
certfile /etc/frisket/cert.pem
keyfile /etc/frisket/key.pem
END
systemd-run --unit broker /usr/sbin/mosquitto -c /run/broker.conf

add_settings web
add_settings mqtt
systemctl enable --now frisket-mqtt
systemctl restart frisket-web
wait_for_page

ask metrics-token metrics | grep -x 'frisket_up 1'
{ ask token api/live -N -d '{"pipelines": ["out"], "width": 64, "fps": 5}' 2>/dev/null || true; } |
    timeout 60 grep -aom1 JFIF
mosquitto_sub -h broker.example.org -p 8883 --cafile /etc/frisket/cert.pem -u cam1 -P guest-password \
    -t 'frisket/+/pipelines/out' -C 1 -W 60

journalctl --no-pager -u frisket-web -u frisket-mqtt >/run/bridges.log
if grep -qF -e guest-password -f /var/lib/frisket-web/token /run/bridges.log; then false; fi
systemctl stop frisket-web frisket-mqtt broker
for unit in frisket-web frisket-mqtt; do
    [ "$(systemctl show $unit --value -p Result)" = success ]
done
echo "== done"
