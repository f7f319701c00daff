"""A client made from docs/protocol.md and docs/ring.md alone. It reads their tables."""

import json
import mmap
import os
import re
import socket
import struct
import subprocess
import sys
from types import SimpleNamespace

import pytest

from support.daemon import PATIENCE, push_camera, simple_config, wait_until
from support.manual import example, page_text

CONTROL, PROTOCOL, RING = map(page_text, ("control.md", "protocol.md", "ring.md"))
TYPES = {"u32": "I", "u64": "Q", "i64": "q", "f64": "d", "char": "s", "plane": "s"}


def section(page, heading):
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", page, re.M | re.S)[1]


def layout(page, heading):
    """Each field's offset and struct format."""
    rows = re.findall(r"^\| (\d+) \| (\w+)(?:\[(\d+)\])? \| `(\w+)`", section(page, heading), re.M)
    return {
        name: (int(offset), f"={int(count or 1) * (24 if kind == 'plane' else 1)}{TYPES[kind]}")
        for offset, kind, count, name in rows
    }


def unpack(fields, memory, start=0):
    values = {n: struct.unpack_from(form, memory, start + at) for n, (at, form) in fields.items()}
    return SimpleNamespace(**{n: v[0] if len(v) == 1 else v for n, v in values.items()})


HEADER, SLOT, PLANE, PAGE = (
    layout(RING, heading) for heading in ("The header", "A slot", "A plane", "The reader's page")
)
COMMIT = layout(PROTOCOL, "A commit")


class Grant:
    def __init__(self, daemon, method, **params):
        self.connection = socket.socket(socket.AF_UNIX)
        self.connection.connect(str(daemon.socket_path))
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.connection.sendall(json.dumps(request).encode() + b"\n")
        line, self.fds, _, _ = socket.recv_fds(self.connection, 65536, 3)
        while not line.endswith(b"\n"):
            line += self.connection.recv(65536)
        self.result = json.loads(line)["result"]
        daemon.connections.append(self)

    def close(self):
        self.connection.close()
        for fd in self.fds:
            os.close(fd)


def write(grant, parts, **fields):
    """`parts` pairs the reply's planes with their rows."""
    (index,) = struct.unpack("=I", os.read(grant.fds[1], 4))
    with mmap.mmap(grant.fds[0], 0) as memory:
        for plane, rows in parts:
            assert (len(rows), len(rows[0])) == (plane["rows"], plane["row_bytes"])
            for y, row in enumerate(rows):
                at = index * grant.result["buffer_bytes"] + plane["offset"] + y * plane["stride"]
                memory[at : at + len(row)] = row
    commit = bytearray(int(re.search(r"(\d+) bytes", section(PROTOCOL, "A commit"))[1]))
    for name, value in (fields | {"buffer": index, "outline": [2**64 - 1] * 64}).items():
        at, form = COMMIT[name]
        struct.pack_into(form, commit, at, *(value if isinstance(value, list) else [value]))
    os.write(grant.fds[1], commit)


def rows_at(ring, start, stride, row_bytes, rows):
    return [ring[start + y * stride : start + y * stride + row_bytes] for y in range(rows)]


@pytest.fixture
def daemon(start):
    ops = [{"op": "stats"}]
    camera = push_camera("nv12", 10, 4, fps=25, color_matrix="bt709", color_range="full")
    steps = [{"type": "client", "wait_ms": 60000}]
    started = start(simple_config(camera, mask=steps, ops=ops, outside="keep", slots=3))
    wait_until(lambda: started.camera()["granted"])
    return started


LUMA = [bytes(range(10 * y, 10 * y + 10)) for y in range(4)]
CHROMA = [bytes(range(100, 110)), bytes(range(200, 210))]
MASK = [b"\x0f\x03"] * 2 + [b"\0\0"] * 2


def write_frame(feed, **fields):
    parts = [*zip(feed.result["planes"], [LUMA, CHROMA], strict=True), (feed.result["mask"], MASK)]
    write(feed, parts, **fields)


def test_a_frame_is_written_and_read_back(daemon):
    feed, frames = (
        Grant(daemon, "feed.open", camera="cam"),
        Grant(daemon, "frames.open", pipeline="out"),
    )
    ring, page = mmap.mmap(frames.fds[0], 0, prot=mmap.PROT_READ), mmap.mmap(frames.fds[1], 0)
    write_frame(feed, flags=3, key=2**63 + 1, timestamp_us=-7, dropped=2)
    assert os.read(frames.fds[2], 99)

    header = unpack(HEADER, ring)
    assert (header.magic, header.version, header.slots) == (b"FRISKET\0", 1, 3)
    index = header.stamps.index(header.newest)
    struct.pack_into("=Q", page, PAGE["held"][0] + 8 * index, header.newest)
    struct.pack_into("=Q", page, PAGE["last_read"][0], header.newest)
    assert unpack(HEADER, ring).claimed != index + 1
    for _ in range(9):
        write_frame(feed, flags=1)
    wait_until(lambda: daemon.pipeline()["published"] == 10)

    start = header.first_slot + index * header.slot_bytes
    slot = unpack(SLOT, ring, start)
    assert (slot.sequence, slot.generation, slot.tag) == (0, 1, 2**63 + 1)
    assert (slot.format.rstrip(b"\0"), slot.width, slot.height, slot.planes) == (b"nv12", 10, 4, 2)
    assert (slot.timestamp_us, slot.clock, slot.color_matrix, slot.color_range) == (-7, 1, 1, 1)
    assert (slot.coverage, slot.fps, slot.map_scale, slot.map_offset) == (0.3, 25, (1, 1), (0, 0))
    assert 0 < slot.dequeued_us <= slot.published_us
    for number, expected in enumerate([LUMA, CHROMA]):
        plane = unpack(PLANE, slot.plane, 24 * number)
        assert (
            rows_at(ring, start + plane.offset, plane.stride, plane.row_bytes, plane.rows)
            == expected
        )
    assert rows_at(ring, start + slot.mask_offset, slot.mask_stride, 2, 4) == MASK
    assert "stats" in json.loads(ring[start + slot.results_offset :][: slot.results_length])
    assert unpack(HEADER, ring).stamps[index] == header.newest
    assert daemon.camera()["dropped"]["full"] == 2
    assert [(r["lag"], r["holds"]) for r in daemon.pipeline()["readers"]] == [(9, 1)]


def test_a_mask_is_written_for_a_frame(daemon):
    feed = Grant(daemon, "feed.open", camera="cam")
    masks = Grant(daemon, "mask.open", camera="cam", width=1, height=2, format="bytes")
    write_frame(feed, flags=0)
    write(masks, [(masks.result["mask"], [b"\7", b"\0"])], key=0)
    wait_until(lambda: daemon.pipeline()["published"] == 1)
    assert daemon.pipeline()["coverage"] == 0.5


def test_a_sleeper_is_woken_instead_of_getting_a_byte(daemon):
    feed = Grant(daemon, "feed.open", camera="cam")
    _, page_fd, wake_fd = Grant(daemon, "frames.open", pipeline="out").fds
    page, (at, form) = mmap.mmap(page_fd, 0), PAGE["state"]
    struct.pack_into(form, page, at, 1)
    write_frame(feed, flags=1)
    wait_until(lambda: unpack(PAGE, page).state == 0)
    write_frame(feed, flags=1)
    wait_until(lambda: daemon.pipeline()["published"] == 2)
    daemon.stop()
    assert [len(os.read(wake_fd, 256)) for _ in range(2)] == [1, 0]
    assert unpack(PAGE, page).state == 2


def test_every_member_of_the_replies_is_documented(daemon):
    grants = [Grant(daemon, "frames.open", pipeline="out")]
    grants += [Grant(daemon, method, camera="cam") for method in ("feed.open", "mask.open")]
    assert [key for grant in grants for key in grant.result if f"`{key}`" not in PROTOCOL] == []


def test_every_member_of_the_status_is_documented(daemon):
    Grant(daemon, "frames.open", pipeline="out")
    members = set()
    json.loads(json.dumps(daemon.call("status")), object_hook=members.update)
    words = re.findall(r"\w+", " ".join(re.findall("`(.*?)`", section(CONTROL, "Status"))))
    assert members - set(words) == {"cam", "out"}


def test_the_pages_exchange_is_what_passes_over_the_socket(daemon):
    lines = [line.split(" ", 1) for line in example("protocol.md", "→").splitlines(keepends=True)]
    request, reply, event = (text.encode() for _, text in lines)
    client = daemon.connect().socket
    with client.makefile("rb") as answers:
        client.sendall(request)
        assert answers.readline() == reply
        daemon.set("/log_level", "error")
        assert answers.readline() == event


def test_the_pages_program_runs(start):
    config = simple_config({"pattern": "bars", "width": 80, "height": 4, "format": "gray8"})
    config["pipelines"] = {"visitors": config["pipelines"]["out"]}
    daemon = start(config)
    daemon.wait_for_frames(name="visitors")
    program = example("ring.md", "import json")
    env = {"FRISKET_SOCKET": str(daemon.socket_path)}
    output = subprocess.check_output([sys.executable, "-c", program], env=env, timeout=PATIENCE)
    assert output == b"80 x 4, starting with 255\n"
