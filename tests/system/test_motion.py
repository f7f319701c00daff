"""The `motion` step, on scenes whose true masks are known because the tests draw them."""

import numpy as np
import pytest
from scipy import ndimage

from support.daemon import run_daemon, simple_config
from support.pictures import FORMATS, Picture, channel_shapes, gray

HEIGHT, WIDTH = 120, 200
FPS = 10
Y, X = np.mgrid[:HEIGHT, :WIDTH]
NOWHERE = np.zeros((HEIGHT, WIDTH), bool)


def texture(seed, level, contrast, shape=(HEIGHT, WIDTH)):
    blotches = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3)
    return level + contrast * blotches / blotches.std()


ROOM = texture(1, 130, 15) + (X - WIDTH / 2) / 5
COAT = texture(2, 45, 8)


def box(left, top=41, width=24, height=37):
    return (left <= X) & (left + width > X) & (top <= Y) & (top + height > Y)


def walk(frames, left=21):
    return [box(left + 5 * step) for step in range(frames)]


def stage(truths, room=ROOM, coat=COAT):
    return [np.where(truth, coat, room) for truth in truths]


def noisy(scenes, deviation=2):
    rng = np.random.default_rng(len(scenes))
    return [scene + deviation * rng.normal(size=scene.shape) for scene in scenes]


def picture(scene, format="gray8"):
    """The scene's values are those of gray8."""
    info = FORMATS[format]
    values = scene * info.full_scale / 255
    if info.dtype is not np.float32:
        values = values.round().clip(0, info.full_scale)
    _, *rest = channel_shapes(format, scene.shape[1], scene.shape[0])
    others = [np.full(shape, 128) if info.model == "yuv" else values for shape in rest]
    return Picture(format, [channel.astype(info.dtype) for channel in [values, *others]])


@pytest.fixture
def motion(batch):
    """Runs pictures, or scenes as gray8, through one motion step."""

    def run(frames, step=None, **camera):
        pictures = [f if isinstance(f, Picture) else picture(f) for f in frames]
        pipeline = {"mask": [{"type": "motion", **(step or {})}]}
        return batch(pictures, {"out": pipeline}, **{"fps": FPS, **camera})["out"]

    return run


def assert_follows(masks, truths, start=1, stray=0.005):
    """Each mask has its object, and next to nothing that is more than three cells from it."""
    assert len(masks) == len(truths) > start
    for frame in range(start, len(masks)):
        mask, truth = masks[frame], truths[frame]
        assert (mask & truth).sum() >= 0.97 * truth.sum(), f"frame {frame}"
        assert (mask & ~ndimage.maximum_filter(truth, 25)).mean() <= stray, f"frame {frame}"


def reported(output, key):
    return [event["results"]["motion"][key] for event in output.events]


def lighting_changes(output):
    return np.flatnonzero(reported(output, "lighting_change")).tolist()


VISIT = [NOWHERE] * 5 + walk(15)


@pytest.mark.parametrize("format", FORMATS)
def test_finds_a_walker_in_every_format_with_an_odd_stride(motion, format):
    pictures = [picture(scene, format) for scene in noisy(stage(VISIT))]
    output = motion(pictures, stride=pictures[0].planes()[0][0].nbytes + 7)
    assert output.masks[0].all()
    assert_follows(output.masks, VISIT)
    assert lighting_changes(output) == []


@pytest.mark.parametrize(
    "dtype, gain, offset",
    [
        (np.uint16, 4, 0),  # 10 bits
        (np.uint16, 16, 0),  # 12 bits
        (np.uint16, 2, 30000),  # a thermal camera
        (np.float32, 1e-9, 0),
        (np.float32, 1e12, 0),
        (np.float32, 3, -390),
        (np.float32, 1, -1000),
    ],
)
def test_needs_no_particular_range_of_values(motion, dtype, gain, offset):
    pictures = [gray((scene * gain + offset).astype(dtype)) for scene in noisy(stage(VISIT))]
    assert_follows(motion(pictures).masks, VISIT)


def test_ignores_values_that_are_not_numbers(motion):
    rng = np.random.default_rng(3)
    scenes = noisy(stage(VISIT))
    for scene in scenes:
        faulty = rng.random(scene.shape) < 0.002
        scene[faulty] = rng.choice([np.nan, np.inf, -np.inf, 3e38], faulty.sum())
    scenes[0][:, 60:] = np.nan
    scenes[3][:] = np.nan
    assert_follows(motion([gray(scene.astype(np.float32)) for scene in scenes]).masks, VISIT)


@pytest.mark.parametrize("deviation", [0, 3, 12])
def test_sets_its_threshold_by_the_noise(motion, deviation):
    output = motion(noisy(stage(VISIT, coat=COAT - 20), deviation))
    assert_follows(output.masks, VISIT)
    cell_deviation = deviation / 2  # of a mean of four pixels
    assert 3 * cell_deviation <= reported(output, "threshold")[-1] <= max(6 * cell_deviation, 5)


def test_follows_noise_that_rises(motion):
    truths = [NOWHERE] * 25 + walk(10)
    scenes = stage(truths)
    assert_follows(motion(noisy(scenes[:10], 1) + noisy(scenes[10:], 8)).masks, truths, start=20)


def test_learns_that_one_part_of_the_view_is_noisier(motion):
    truths = [NOWHERE] * 40 + walk(10)
    output = motion(noisy(stage(truths), np.where(X > 140, 6, 2)))
    assert_follows(output.masks, truths, start=30)


def test_a_threshold_is_in_the_formats_own_values(motion):
    scenes = stage(VISIT, coat=ROOM + 20)  # 20 x 257 = 5140 in gray16
    pictures = [picture(scene, "gray16") for scene in scenes]
    assert_follows(motion(pictures, {"threshold": 3000}).masks[:7], VISIT[:7])
    assert not motion(pictures, {"threshold": 6000}).masks[1:].any()


@pytest.mark.parametrize("gain, offset", [(1.3, 0), (0.5, 0), (1.8, 0), (1, 25), (0.8, 40)])
def test_sees_through_a_step_in_exposure_and_flags_it(motion, gain, offset):
    scenes = stage(VISIT)
    output = motion(noisy(scenes[:12] + [scene * gain + offset for scene in scenes[12:]]))
    assert_follows(output.masks, VISIT)
    assert lighting_changes(output) == [12]
    assert reported(output, "gain")[12] == pytest.approx(gain, rel=0.05)


def test_sees_through_exposure_that_swings(motion):
    truths = [NOWHERE] * 5 + walk(30)
    scenes = [scene * (1 + 0.4 * np.sin(frame / 5)) for frame, scene in enumerate(stage(truths))]
    assert_follows(motion(noisy(scenes)).masks, truths)


def test_a_blank_frame_leaves_the_background_alone(motion):
    scenes = noisy(stage(VISIT))
    scenes[10][:] = 0
    assert_follows(motion(scenes).masks, VISIT, start=11)


SOFT_LAMP = 1 + 0.6 * np.exp(-((X - 150) ** 2 + (Y - 50) ** 2) / 1200)
HARD_LAMP = 1 + 0.5 * box(120, 20, 60, 70)


@pytest.mark.parametrize(
    "room, lamp",
    [(ROOM, SOFT_LAMP), (ROOM, HARD_LAMP), (110, SOFT_LAMP), (ROOM, 1 + X / WIDTH)],
    ids=["soft", "hard", "soft on a bare wall", "across the room"],
)
def test_a_lamp_is_flagged_and_gone_within_a_second(motion, room, lamp):
    truths = [NOWHERE] * 20 + walk(20)
    scenes = stage(truths, room)
    output = motion(noisy(scenes[:10] + [scene * lamp for scene in scenes[10:]]))
    assert_follows(output.masks, truths, start=18)
    assert lighting_changes(output) and set(lighting_changes(output)) <= set(range(10, 18))


def test_a_cloud_is_not_motion(motion):
    truths = [NOWHERE] * 50 + walk(30)
    shades = [1 - 0.3 * np.exp(-(((X + Y / 2 + 150 - 4 * frame) / 90) ** 2)) for frame in range(80)]
    scenes = [scene * shade for scene, shade in zip(stage(truths), shades, strict=True)]
    assert_follows(motion(noisy(scenes)).masks, truths, stray=0.02)


@pytest.mark.parametrize("coat", [COAT, 45, 230], ids=["patterned", "dark", "light"])
def test_keeps_someone_who_pauses(motion, coat):
    truths = [NOWHERE] * 5 + walk(10) + [box(71)] * (8 * FPS) + walk(10, 76)
    assert_follows(motion(noisy(stage(truths, coat=coat))).masks, truths)


@pytest.mark.parametrize("fps", [5, 30])
def test_what_parks_is_background_after_the_hold_and_leaves_no_ghost(motion, fps):
    truths = [NOWHERE] * fps + [box(71)] * (3 * fps) + [NOWHERE] * fps
    masks = motion(noisy(stage(truths)), {"hold_seconds": 2}, fps=fps).masks
    assert_follows(masks[: 3 * fps], truths[: 3 * fps])
    assert masks[3 * fps : 4 * fps].mean() < 0.002
    assert masks[4 * fps][box(71)].mean() > 0.97
    assert masks[4 * fps + fps * 3 // 5 :].mean() < 0.002


@pytest.mark.parametrize("room, coat, noise", [(ROOM, COAT, 2), (110, 45, 0), (ROOM, 230, 2)])
def test_what_is_in_the_first_frame_leaves_no_ghost(motion, room, coat, noise):
    truths = walk(25)
    assert_follows(motion(noisy(stage(truths, room, coat), noise)).masks, truths, start=FPS)


@pytest.mark.parametrize(
    "view, seconds",
    [(np.where(texture(9, 0, 1) > 0, 230, 30), 1), (texture(9, 150, 30), 4.5)],
    ids=["unlike the old, at once", "partly like the old, after the hold"],
)
def test_a_new_view_is_learnt(motion, view, seconds):
    scenes = [ROOM] * FPS + [view] * (8 * FPS)
    masks = motion(noisy(scenes), {"hold_seconds": 3}).masks
    assert masks[FPS].mean() > 0.5
    assert masks[int((1 + seconds) * FPS) :].mean() < 0.005


@pytest.mark.parametrize("cell", [4, 8, 16])
def test_the_mask_reaches_past_a_thing_by_at_most_a_cell_and_a_half(motion, cell):
    truth = np.pad(np.ones((50, 50), bool), 67)
    mask = motion(stage([np.zeros_like(truth), truth], 130, 45), {"cell": cell}).masks[1]
    assert mask[truth].all()
    assert not mask[~ndimage.maximum_filter(truth, 3 * cell + 1)].any()


@pytest.mark.parametrize("format", ["gray8", "f32", "yuyv", "yuv420", "rgb24"])
@pytest.mark.parametrize("width, height", [(1, 1), (3, 2), (5, 9), (16384, 1), (1, 16384)])
def test_extreme_sizes(motion, format, width, height):
    still = np.full((height, width), 60.0)
    moved = still.copy()
    moved[-40:, -40:] = 200
    masks = motion([picture(scene, format) for scene in (still, still, moved)]).masks
    assert masks[0].all()
    assert not masks[1].any()
    assert masks[2, -40:, -40:].all()
    assert masks[2].sum() <= min(width, 48) * min(height, 48)


def privacy(style):
    area = {"type": "rect", "units": "px", "x": 64, "y": 0, "width": 136, "height": HEIGHT}
    return {"window": {**area, "style": style}}


@pytest.mark.parametrize("format", ["gray8", "f32", "uyvy", "rgb24"])
def test_hidden_pixels_change_nothing(motion, format):
    rng = np.random.default_rng(4)
    scenes = noisy(stage(VISIT))
    scrambled = [np.where(X >= 64, rng.uniform(0, 255, X.shape), scene) for scene in scenes]
    plain, other = (
        motion([picture(scene, format) for scene in film], privacy=privacy("black"))
        for film in (scenes, scrambled)
    )
    assert plain.masks[1:].any()
    assert np.array_equal(plain.masks, other.masks)
    assert [e["results"] for e in plain.events] == [e["results"] for e in other.events]


@pytest.mark.parametrize("style", ["black", "pixelate"])
def test_a_large_hidden_area_upsets_neither_gain_nor_noise(motion, style):
    truths = [NOWHERE] * 5 + [box(9, 5 * step) for step in range(15)]
    scenes = stage(truths, coat=COAT - 20)
    scenes = noisy(scenes[:12] + [scene * 1.3 for scene in scenes[12:]], 8)
    output = motion(scenes, privacy=privacy(style))
    assert_follows(output.masks, truths)
    assert lighting_changes(output) == [12]
    assert reported(output, "gain")[12] == pytest.approx(1.3, rel=0.08)


def test_black_borders_do_not_hide_the_noise(motion):
    scenes = [np.where(X < 80, scene, 0) for scene in noisy(stage([NOWHERE] * 10), 8)]
    assert motion(scenes).masks[1:].mean() < 0.005


def test_reports_under_its_name(motion):
    events = motion(stage(VISIT[:2]), {"name": "hall"}).events
    assert [list(event["results"]) for event in events] == [["hall"], ["hall"]]
    assert events[0]["results"]["hall"]["lighting_change"] is False


def test_refuses_a_cell_of_another_size(tmp_path):
    done = run_daemon(tmp_path, simple_config(mask=[{"type": "motion", "cell": 6}]), "--check")
    assert done.returncode == 2
    assert "/mask/0/cell" in done.stderr and "4, 8 or 16" in done.stderr
