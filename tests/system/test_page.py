"""The live page, in Chromium. `make page-picture` rewrites the manual's screenshot."""

import os
import signal

import numpy as np
import pytest

from support.daemon import ROOT, push_camera, simple_config, wait_until
from support.library import Writer
from support.pictures import BARS, gray
from support.web import web_starter

# `make gpu-check` collects this file too, on hosts that have no browser.
Keys = pytest.importorskip("selenium.webdriver").Keys
Page = pytest.importorskip("support.browser").Page

BARS_CAMERA = {"pattern": "bars", "width": 160, "height": 90, "fps": 20}
LEFT_HALF = {"type": "rect", "width": 0.5, "height": 1}
WHITE = gray(np.full((32, 64), 255, np.uint8))


@pytest.fixture(scope="module")
def chromium():
    page = Page()
    yield page
    page.driver.quit()


@pytest.fixture
def serve(tmp_path, start):
    yield from web_starter(tmp_path)


@pytest.fixture
def page(chromium, serve):
    chromium.resize(1200, 900)
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.script_errors() == []


@pytest.fixture
def edit(start, serve, page):
    """Starts a daemon, and opens its pipeline `out`."""

    def begin(config, *options):
        daemon = start(config)
        page.web = serve(daemon.socket_path, *options)
        page.open(page.web, "pipeline/out")
        page.find(".detail .figures dd")
        return daemon

    return begin


def mask_of(daemon):
    return daemon.call("config.get")["config"]["pipelines"]["out"].get("mask")


def privacy_of(daemon):
    return daemon.call("config.get")["config"]["cameras"]["cam"].get("privacy")


def is_near(step, **expected):
    return all(
        np.shape(step[key]) == np.shape(value) and np.allclose(step[key], value, atol=0.01)
        for key, value in expected.items()
    )


def test_signing_in_and_out(start, serve, page):
    daemon = start(simple_config(BARS_CAMERA))
    web = serve(daemon.socket_path)
    page.driver.get(web.url)
    page.type("#token", "not the tökén")
    page.find("#wrong-token")
    page.type("#token", f" {web.token} ")
    page.wait_for_picture(lambda now: np.abs(now[45, 10::20] - 255 * BARS).max() <= 8)
    page.find(".tile .pill", "streaming")
    page.find(".tile .figures", "100%")
    requests = page.run("return performance.getEntriesByType('resource').map(one => one.name)")
    assert all(url.startswith(web.url) and web.token not in url for url in requests)

    page.click("#sign-out")
    page.find("#token")
    assert page.picture() is None
    page.open(web)
    page.wait_for_picture()
    assert web.token not in page.driver.current_url


def test_reasons_and_names_are_text(start, serve, page, tmp_path):
    markup = '<img src=x id="injected">'
    config = {
        "cameras": {"constructor": {"device": str(tmp_path / markup)}, "spare": BARS_CAMERA},
        "pipelines": {"__proto__": {"camera": "constructor"}},
    }
    page.open(serve(start(config).socket_path))
    page.find(".tile .trouble", markup)
    page.click(".tile", "__proto__")
    page.find(".stage .trouble", markup)
    assert page.run("return document.getElementById('injected')") is None
    page.click(".back")
    page.click(".tile", "No pipeline reads")
    page.find("h1", "spare")
    page.wait_for_picture()


def test_only_tiles_in_sight_are_read(start, serve, page):
    pipelines = {f"view-{number}": {"camera": "cam"} for number in range(30)}
    daemon = start({"cameras": {"cam": BARS_CAMERA}, "pipelines": pipelines})
    page.open(serve(daemon.socket_path))

    def readers():
        return [len(daemon.pipeline(name)["readers"]) for name in ("view-0", "view-29")]

    wait_until(lambda: readers() == [1, 0])
    page.run("scrollTo(0, document.body.scrollHeight)")
    wait_until(lambda: readers() == [0, 1])
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    try:
        wait_until(lambda: readers() == [0, 0], "a hidden page to stop reading")
    finally:
        page.driver.close()
        page.driver.switch_to.window(first)
    wait_until(lambda: readers() == [0, 1])


def test_drawing_dragging_naming_and_switching(edit, page):
    daemon = edit(simple_config(BARS_CAMERA))
    page.click(".mask .tool.rect")
    page.trace((0.6, 0.5), (0.4, 0.4), (0.2, 0.1))
    assert is_near(wait_until(lambda: mask_of(daemon))[0], x=0.2, y=0.1, width=0.4, height=0.4)
    page.trace((0.4, 0.3), (0.45, 0.4), (0.5, 0.5))
    wait_until(lambda: is_near(mask_of(daemon)[0], x=0.3, y=0.3, width=0.4, height=0.4))
    page.trace((0.7, 0.7), (0.8, 0.8), (0.9, 0.9))
    wait_until(lambda: is_near(mask_of(daemon)[0], x=0.3, y=0.3, width=0.6, height=0.6))
    page.click("button", "Undo")
    wait_until(lambda: is_near(mask_of(daemon)[0], x=0.3, y=0.3, width=0.4, height=0.4))
    page.press(Keys.ARROW_RIGHT * 8)
    wait_until(lambda: is_near(mask_of(daemon)[0], x=0.35))

    page.type("[name=name]", "front door")
    page.find("#toast", "A name has")
    page.type("[name=name]", "door")
    wait_until(lambda: mask_of(daemon)[0]["name"] == "door")
    page.type("[name=width]", "-1")
    page.find("#toast", "width")
    wait_until(lambda: float(page.find("[name=width]").get_property("value")) > 0)

    page.click("[aria-label='Use door']")
    wait_until(lambda: daemon.pipeline()["coverage"] == 0)
    page.click("button", "Remove")
    wait_until(lambda: mask_of(daemon) is None)


def test_a_polygon_limits_motion_and_its_corners_can_be_changed(edit, page):
    daemon = edit(simple_config(BARS_CAMERA, mask=[{"type": "motion"}]))
    page.click(".mask .tool.polygon")
    corners = [[0.2, 0.2], [0.8, 0.2], [0.5, 0.8]]
    for corner in [*corners, corners[0]]:
        page.trace(corner)
    wait_until(lambda: len(mask_of(daemon)) == 2)
    assert mask_of(daemon)[1]["combine"] == "and" and is_near(mask_of(daemon)[1], points=corners)
    page.trace((0.5, 0.2), (0.5, 0.1))
    wait_until(lambda: is_near(mask_of(daemon)[1], points=[corners[0], [0.5, 0.1], *corners[1:]]))
    page.trace((0.2, 0.2), button=2)
    wait_until(lambda: is_near(mask_of(daemon)[1], points=[[0.5, 0.1], *corners[1:]]))
    page.click("button", "Move up")
    wait_until(lambda: [step["type"] for step in mask_of(daemon)] == ["polygon", "motion"])


def test_a_shape_keeps_its_units_under_a_crop(edit, page):
    shape = {"type": "ellipse", "units": "px", "x": 90, "y": 20, "width": 20, "height": 20}
    crop = {"op": "crop", "x": 0.5, "width": 0.5, "height": 1}
    daemon = edit(simple_config(BARS_CAMERA, mask=[shape], ops=[crop]))
    page.wait_for_picture()
    page.trace((20 / 80, 30 / 90), (50 / 80, 60 / 90))
    wait_until(lambda: mask_of(daemon) == [shape | {"x": 120, "y": 50}])


def test_a_folded_result_has_no_shapes_until_the_whole_picture_is_shown(edit, page):
    camera = BARS_CAMERA | {"format": "gray8"}
    edit(simple_config(camera, mask=[LEFT_HALF], ops=[{"op": "fold", "size": 160}]))
    page.wait_for_picture(lambda now: len(now) == 1)
    assert page.run("return document.querySelector('.shape')") is None
    page.click("button", "Whole picture")
    page.find(".shape")


def test_tuning_motion_shows_its_effect(edit, page):
    scene = {"pattern": "scene", "width": 320, "height": 180}
    daemon = edit(simple_config(scene, mask=[{"type": "motion"}]))
    page.click("li button", "motion")
    page.find("[type=range]").send_keys(Keys.END)
    wait_until(lambda: mask_of(daemon)[0].get("threshold") == 102)
    page.type("[name=threshold]", "255")
    page.find(".results", "threshold: 255")
    page.find(".figures div", "Mask\n0%")
    page.type("[name=threshold]", Keys.DELETE)
    wait_until(lambda: mask_of(daemon) == [{"type": "motion"}])


def test_the_tint_lies_on_the_whole_picture(edit, page):
    daemon = edit(simple_config(push_camera(), mask=[LEFT_HALF]))
    writer = Writer(daemon)
    page.click("button", "Whole picture")

    def colours():
        writer.write(WHITE)
        stage = page.look_at(".stage")
        return [tuple(stage[len(stage) // 2, int(x * stage.shape[1])] > 240) for x in (0.25, 0.75)]

    wait_until(lambda: colours() == [(False, True, True), (True, True, True)], "the tint")
    page.click(".tinting")
    assert colours() == [(True, True, True)] * 2
    page.click(".back")
    wait_until(lambda: list(daemon.call("status")["pipelines"]) == ["out"])


def test_a_new_privacy_area_blanks_the_picture_before_the_daemon_has_it(edit, page):
    daemon = edit(simple_config(push_camera()))
    writer = Writer(daemon)
    writer.write(WHITE)
    page.wait_for_picture()
    page.click(".privacy .tool.rect")
    page.trace((0.001, 0.001), (0.5, 0.999), releases=False)
    page.run("""addEventListener("pointerup", () => {
        window.widthAtRelease = document.querySelector("canvas.picture").width;
    })""")
    page.release()
    assert page.run("return window.widthAtRelease") == 0
    assert is_near(wait_until(lambda: privacy_of(daemon))["area-1"], x=0, y=0, width=0.5, height=1)
    assert page.picture() is None
    assert wait_until(lambda: writer.write(WHITE) and page.picture() is not None)
    assert page.picture()[:, :32].max() < 5


def test_a_privacy_area_from_elsewhere_blanks_a_still_picture(edit, page):
    daemon = edit(simple_config(push_camera(), ops=[{"op": "stats"}]))
    Writer(daemon).write(WHITE)
    page.wait_for_picture()
    page.find(".results", "255")
    daemon.set("/cameras/cam/privacy", {"left": LEFT_HALF})
    page.find("li", "left")
    assert page.picture() is None and "255" not in page.run(
        "return document.querySelector('.results').textContent"
    )


def test_a_picture_that_was_being_decoded_is_not_drawn_after_a_privacy_area(edit, page):
    daemon = edit(simple_config(push_camera()))
    page.run("""const decode = createImageBitmap;
        window.held = [];
        const hold = (image) => new Promise((resolve) => held.push(() => resolve(image)));
        window.createImageBitmap = (blob) => decode(blob).then(hold);""")
    Writer(daemon).write(WHITE)
    wait_until(lambda: page.run("return held.length") == 2, "the picture and the mask")
    daemon.set("/cameras/cam/privacy", {"left": LEFT_HALF})
    page.find("li", "left")
    page.run("held.forEach((finish) => finish())")
    assert page.picture() is None


def test_a_privacy_area_is_not_uncovered_by_a_slip(edit, page):
    daemon = edit(simple_config(BARS_CAMERA | {"privacy": {"left": LEFT_HALF}}))
    page.wait_for_picture()
    page.trace((0.25, 0.5), (0.6, 0.5))
    page.click("[aria-label='Use left']")
    page.click("dialog button", "Keep it hidden")
    page.click("button", "Remove")
    page.press(Keys.ENTER)
    wait_until(page.find("[aria-label='Use left']").is_selected)
    assert daemon.call("status")["generation"] == 1

    page.type("[name=name]", "window")
    wait_until(lambda: privacy_of(daemon) == {"window": LEFT_HALF})
    page.click("[aria-label='Use window']")
    page.click("dialog button", "Show it")
    page.wait_for_picture(lambda now: now[45, 5].min() > 240)


def test_it_shows_nothing_while_it_could_miss_a_change(edit, page):
    daemon = edit(simple_config(BARS_CAMERA))
    page.wait_for_picture()
    daemon.kill()
    page.find("#fault", "frisketd")
    assert page.picture() is None
    daemon.start()
    page.wait_for_picture()

    page.web.process.send_signal(signal.SIGSTOP)
    try:
        page.find("#fault", "Nothing comes")
        assert page.picture() is None
    finally:
        page.web.process.send_signal(signal.SIGCONT)
    page.wait_for_picture()


def test_read_only_offers_no_change(edit, page):
    daemon = edit(simple_config(BARS_CAMERA, mask=[LEFT_HALF]), "--read-only")
    page.wait_for_picture()
    page.trace((0.25, 0.5), (0.6, 0.5))
    page.press(Keys.DELETE)
    page.find("li.open")
    assert page.run("return document.querySelector('.tool, .handles, aside input:enabled')") is None
    assert daemon.call("status")["generation"] == 1


def test_a_finger_draws_on_a_phone(edit, page):
    page.resize(360, 740, is_phone=True)
    daemon = edit(simple_config(BARS_CAMERA, mask=[{"type": "motion", "name": "m" * 63}]))
    page.click(".privacy .tool.ellipse")
    page.trace((0.2, 0.2), (0.4, 0.5), (0.7, 0.8), kind="touch")
    area = wait_until(lambda: privacy_of(daemon))["area-1"]
    assert area["type"] == "ellipse" and is_near(area, x=0.2, y=0.2, width=0.5, height=0.6)
    assert page.run("return document.documentElement.scrollWidth") == 360


@pytest.mark.skipif("UPDATE_DOCS" not in os.environ, reason="only rewrites the manual's picture")
def test_the_manuals_picture(start, serve, page):
    window = {"type": "rect", "x": 0.78, "y": 0.19, "width": 0.135, "height": 0.205}
    road = [[0.03, 0.42], [0.62, 0.42], [0.97, 0.6], [0.97, 0.96], [0.03, 0.96]]
    zone = {"type": "polygon", "name": "road", "combine": "and", "points": road}
    mask = [{"type": "motion"}, {"type": "grow", "pixels": 8}, zone]
    daemon = start(
        {
            "cameras": {"street": {"pattern": "scene", "privacy": {"window": window}}},
            "pipelines": {"visitors": {"camera": "street", "mask": mask}},
        }
    )
    page.resize(1340, 900)
    page.set_theme("dark")
    page.open(serve(daemon.socket_path), "pipeline/visitors")
    page.click("li button", "motion")
    page.click("button", "Whole picture")
    for _ in range(3):
        daemon.wait_for_frames(600, "visitors")
    assert page.driver.save_screenshot(ROOT / "docs/pictures/live-page.png")
