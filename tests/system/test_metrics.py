"""/metrics and the example alerts, judged by Prometheus's own tool."""

import json
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import numpy as np
import pytest

from support.daemon import PATIENCE, ROOT, push_camera, simple_config, wait_until
from support.library import Reader, Writer
from support.manual import adapt, example, page_text
from support.pictures import gray
from support.web import make_certificate, web_starter

ALERTS = ROOT / "config/examples/alerts.yml"


@pytest.fixture
def serve(tmp_path, start):
    yield from web_starter(tmp_path)


def promtool(*words, text=""):
    done = subprocess.run(["promtool", *words], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(web):
    text = web.request("/metrics").read().decode()
    promtool("check", "metrics", text=text)
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    assert len(dict(samples)) == len(samples)
    return {series: float(value) for series, value in samples}


def test_metrics_count_what_happened(start, serve, tmp_path):
    config = simple_config(push_camera(), mask=[{"type": "rect", "width": 0.25, "height": 1}])
    config["cameras"]["gone"] = {"device": str(tmp_path / "unplugged")}
    daemon = start(config)
    daemon.set("/log_level", "debug")
    reader, writer = Reader(daemon), Writer(daemon)
    for _ in range(5):
        writer.write(gray(np.zeros((32, 64), np.uint8)))
    wait_until(lambda: daemon.pipeline()["published"] == 5)
    reader.read()
    metrics = scrape(serve(daemon.socket_path))

    out = 'pipeline="out",camera="cam"'
    latency = daemon.pipeline()["latency_us"]["p99"] / 1e6
    expected = {
        "frisket_up": 1,
        "frisket_config_generation": 2,
        "frisket_config_overrides": 1,
        'frisket_camera_frames_total{camera="cam"}': 5,
        'frisket_camera_dropped_frames_total{camera="cam",cause="full"}': 0,
        'frisket_camera_state{camera="cam",state="streaming"}': 1,
        'frisket_camera_state{camera="gone",state="streaming"}': 0,
        'frisket_camera_state{camera="gone",state="waiting"}': 1,
        f"frisket_pipeline_frames_total{{{out}}}": 5,
        f"frisket_pipeline_coverage_ratio{{{out}}}": 0.25,
        f"frisket_pipeline_readers{{{out}}}": 1,
        f"frisket_pipeline_reader_lag_frames{{{out}}}": 4,
        f'frisket_pipeline_latency_seconds{{{out},statistic="p99"}}': pytest.approx(latency),
    }
    assert {series: metrics[series] for series in expected} == expected
    assert 'frisket_camera_last_frame_age_seconds{camera="gone"}' not in metrics

    names = {series.partition("{")[0] for series in metrics}
    assert set(re.findall(r"frisket_\w+", ALERTS.read_text())) <= names
    page = page_text("monitoring.md")
    assert [n for n in names if re.sub("^frisket_(camera|pipeline)", "", n) not in page] == []


def test_up_follows_the_daemon(start, serve):
    daemon = start({})
    daemon.stop()
    web = serve(daemon.socket_path)
    assert scrape(web) == {"frisket_up": 0}
    daemon.start()
    assert scrape(web)["frisket_up"] == 1


@pytest.fixture
def prometheus(tmp_path):
    """Starts a server on a config, and returns what asks its API."""
    log_path, servers = tmp_path / "prometheus.log", []

    def begin(config):
        (tmp_path / "prometheus.yml").write_text(config)
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=samples"]
        command += ["--web.listen-address=127.0.0.1:0"]
        with log_path.open("w") as log:
            servers.append(subprocess.Popen(command, cwd=tmp_path, stderr=log))
        wait_until(lambda: "ready to receive" in log_path.read_text(), "Prometheus")
        address = re.search(r"address=(127.0.0.1:[1-9]\d*)", log_path.read_text())[1]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        api = f"http://{address}/api/v1"
        return lambda path: json.load(opener.open(f"{api}/{path}", timeout=PATIENCE))["data"]

    yield begin
    for server in servers:
        server.kill()
        server.wait()


def test_prometheus_scrapes_with_the_manuals_config(start, serve, prometheus, tmp_path):
    certificate, key = make_certificate(tmp_path, "cam1")
    token = tmp_path / "metrics-token"
    options = ["--cert", certificate, "--key", key, "--metrics-token-file", token]
    web = serve(start(simple_config()).socket_path, *options)
    trust = re.search(r"`(tls_config: .*?)`", page_text("monitoring.md"))[1]
    settings = [adapt(trust, {"FILE": certificate}), "scrape_interval: 1s", "scheme:"]
    changes = {
        "/etc/prometheus/frisket-token": token,
        '"cam1.example.org:8470", "cam2.example.org:8470"': f'"127.0.0.1:{web.port}"',
        "scheme:": "\n    ".join(settings),
    }
    shutil.copy(ALERTS, tmp_path)
    ask = prometheus(adapt(example("monitoring.md", "scrape_configs"), changes))
    (sample,) = wait_until(lambda: ask("query?query=frisket_up")["result"], "a scrape")
    assert (sample["metric"]["job"], sample["value"][1]) == ("frisket", "1")
    rules = [rule["name"] for group in ask("rules")["groups"] for rule in group["rules"]]
    assert rules == re.findall(r"alert: (\w+)", ALERTS.read_text())


def test_the_example_alerts_fire_when_they_should():
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", Path(__file__).with_name("alerts.yml"))
