"""The same samples give the same statistics in every form that `--data` takes, as NumPy, h5py and Pillow save them."""

import subprocess

import h5py
import numpy as np
import pytest
from harness import Graph, Model, Node, constant, given, result, single
from harness.comparison import QGRAPH
from PIL import Image

COUNT = 12
PIXELS = np.random.default_rng(0).integers(0, 120, (COUNT, 5, 6, 3)).astype(np.uint8)
FLOATS = PIXELS.astype(np.float32)
ROWS = np.arange(COUNT * 4, dtype=np.float32).reshape(COUNT, 4)


class Folder:
    """A model with a float input for each of some shapes, and data for it."""

    def __init__(self, path, *shapes):
        self.path = path
        inputs = [given(np.zeros((1, *shape), np.float32)) for shape in shapes]
        nodes = [Node("NEG", [x], [result(np.float32, shape=x.shape)]) for x in inputs]
        (path / "m.tflite").write_bytes(Model(Graph(nodes, inputs, [node.outputs[0] for node in nodes])).to_bytes())

    def run(self, *arguments):
        return subprocess.run([QGRAPH, *arguments], cwd=self.path, capture_output=True, text=True, check=False)

    def measured(self, *options):
        done = self.run("calibrate", "m.tflite", "out.stats", *options)
        assert done.returncode == 0, done.stderr
        return (self.path / "out.stats").read_bytes()

    def expected(self, *arrays):
        for position, array in enumerate(arrays):
            np.save(self.path / f"plain{position}.npy", np.ascontiguousarray(array, np.float32))
        return self.measured(*(f"--data=plain{position}.npy" for position in range(len(arrays))))

    def error(self, *options):
        done = self.run("calibrate", "m.tflite", "never.stats", *options)
        assert done.returncode == 1
        assert not (self.path / "never.stats").exists()
        return done.stderr

    def files(self, folder, suffix, samples, save):
        (self.path / folder).mkdir()
        names = [f"{folder}/{index:02}{suffix}" for index in range(len(samples))]
        for name, sample in zip(names, samples, strict=True):
            save(sample, self.path / name)
        return names

    def hdf5(self, *arrays, raw=False, **options):
        with h5py.File(self.path / "x.h5", "w") as file:
            group = file.create_group("value")
            if raw:
                group.attrs["rawData"] = "1"
            for position, array in enumerate(arrays):
                for index, sample in enumerate(array):
                    data = np.frombuffer(sample.tobytes(), np.uint8) if raw else sample[None]
                    group.create_dataset(f"{index}/{position}", data=data, **options)
        return "--data=x.h5"


def save_image(pixels, path):
    Image.fromarray(pixels).save(path)


@pytest.fixture
def one(tmp_path):
    return Folder(tmp_path, PIXELS.shape[1:])


@pytest.fixture
def two(tmp_path):
    return Folder(tmp_path, PIXELS.shape[1:], ROWS.shape[1:])


@pytest.mark.parametrize("form", ["<C", ">C", "<F", ">F"])
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
def test_npy(one, dtype, form):
    np.save(one.path / "x.npy", PIXELS.astype(form[0] + dtype, order=form[1]))
    needs_scaling = dtype in ("i1", "u1", "i2", "u2")
    if needs_scaling:
        assert "--mean and --std" in one.error("--data=x.npy")
    assert one.measured("--data=x.npy", *["--std=1"] * needs_scaling) == one.expected(FLOATS)


@pytest.mark.parametrize("shape", [(1500, 1500), (9, 300_000)])
def test_fortran_order_in_several_blocks(tmp_path, shape):
    folder = Folder(tmp_path, shape[1:])
    values = np.random.default_rng(1).standard_normal(shape, np.float32)
    np.save(tmp_path / "x.npy", np.asfortranarray(values))
    assert folder.measured("--data=x.npy", "--threads=3") == folder.expected(values)


def test_hdf5(two):
    expected = two.expected(FLOATS, ROWS)
    assert two.measured(two.hdf5(FLOATS, ROWS)) == expected
    assert two.measured(two.hdf5(FLOATS.astype(">f8"), ROWS.astype(">i4"), compression="gzip")) == expected
    assert two.measured(two.hdf5(FLOATS, ROWS, raw=True)) == expected
    assert two.measured(two.hdf5(FLOATS, ROWS > 9)) == two.expected(FLOATS, ROWS > 9)
    assert "/value/0: it has 1 members, and needs 2" in two.error(two.hdf5(FLOATS))
    assert "are float32 [1,3], and input 't1' takes float32 [1,4]" in two.error(two.hdf5(FLOATS, ROWS[:, :3]))
    assert "/value/0/1: it has 12 bytes, and raw data needs 16" in two.error(two.hdf5(FLOATS, ROWS[:, :3], raw=True))
    (two.path / "x.h5").write_bytes((two.path / "x.h5").read_bytes()[:3000])
    assert "cut short" in two.error("--data=x.h5")
    h5py.File(two.path / "x.h5", "w").close()
    assert "no group /value" in two.error("--data=x.h5")


def test_folders_and_lists(two):
    expected = two.expected(FLOATS, ROWS)
    images = two.files("my images", ".raw", FLOATS, np.ndarray.tofile)
    rows = two.files("rows", ".npy", ROWS, lambda sample, path: np.save(path, sample))
    joined = two.files("joined", "", np.hstack([FLOATS.reshape(COUNT, -1), ROWS]), np.ndarray.tofile)
    (two.path / "joined/.DS_Store").write_text("hidden")
    assert two.measured("--data=joined") == expected
    (two.path / "linked").mkdir()
    (two.path / "linked/rows").symlink_to("../rows")
    (two.path / "linked/circle").symlink_to(".")
    assert two.measured("--data=my images", "--data=linked") == expected
    assert "'my images/00.raw': it has 360 bytes, and raw data needs 376" in two.error("--data=my images")

    listed = two.path / "lists/x.txt"
    listed.parent.mkdir()
    for content in (
        "\n".join(joined),
        "\ufeff# samples\r\n" + "".join(f" ../{name}\t\r\n\r\n" for name in joined),
        "".join(f'"{image}" {two.path / row}\n' for image, row in zip(images, rows, strict=True)),
    ):
        listed.write_bytes(content.encode())
        assert two.measured("--data=lists/x.txt") == expected
    listed.write_text("\n".join(images))
    assert two.measured("--data=lists/x.txt", "--data=rows") == expected
    listed.write_text(f"{joined[0]}\n\nabsent\n")
    assert "line 3: there is no file 'absent'" in two.error("--data=lists/x.txt")
    listed.write_text(joined[0], "utf-16")
    assert "UTF-16" in two.error("--data=lists/x.txt")
    listed.write_text("\n")
    assert "holds no samples" in two.error("--data=lists/x.txt")


def test_images(one):
    one.files("photos", ".PNG", PIXELS, save_image)
    (one.path / "photos/labels.txt").write_text("cat")
    mean, deviation = np.float32([10, 20, 30]), np.float32([2, 3, 5])
    options = "--data=photos", "--mean=10,20,30", "--std=2,3,5"
    assert one.measured(*options) == one.expected((FLOATS - mean) / deviation)
    assert one.measured(*options, "--bgr") == one.expected((FLOATS[..., ::-1] - mean) / deviation)
    assert "--mean and --std" in one.error("--data=photos")
    assert "multiply both by 255" in one.error("--data=photos", "--mean=0.485,0.456,0.406", "--std=0.229")
    assert "for 2 channels" in one.error("--data=photos", "--mean=1,2")
    assert "above 0" in one.error("--data=photos", "--std=0")
    planar = Folder(one.path, (3, 5, 6))
    assert planar.measured(*options) == planar.expected(((FLOATS - mean) / deviation).transpose(0, 3, 1, 2))
    (one.path / "photos/03.PNG").write_text("<html>")
    assert "'photos/03.PNG': it is no JPEG, PNG or BMP" in one.error(*options)


def test_grey_jpegs_of_another_size(one):
    levels = np.uint8([0, 128, 255])
    one.files("photos", ".jpg", [np.full((40, 17), level) for level in levels], save_image)
    expected = np.broadcast_to(levels.reshape(3, 1, 1, 1) / 128 - 1, (3, *PIXELS.shape[1:]))
    assert one.measured("--data=photos", "--mean", "128", "--std", "128") == one.expected(expected)


@pytest.mark.parametrize("recipe", ["plain", "one"])
def test_saved_statistics_give_the_same_model(tmp_path, recipe):
    folder = Folder(tmp_path, (4,))
    weights = constant(np.random.default_rng(2).standard_normal((3, 4), np.float32))
    layer = single("FULLY_CONNECTED", [given(ROWS[:1]), weights, None], [result(np.float32, shape=(1, 3))])
    (tmp_path / "m.tflite").write_bytes(layer.to_bytes())
    for name, rows in {"a": ROWS[:5], "b": ROWS[5:], "all": ROWS}.items():
        np.save(tmp_path / name, rows)

    def succeeds(line):
        done = folder.run(*line.split())
        assert done.returncode == 0, done.stderr

    form = f"--scheme=u8 --recipe={recipe}"
    succeeds(f"fake-quantize m.tflite fake.circle {form}")
    measured = "fake.circle --no-optimize" if recipe == "one" else "m.tflite --target=one"
    succeeds(f"calibrate {measured} a.stats --data=a.npy")
    succeeds(f"calibrate {measured} all.stats --statistics=a.stats --data=b.npy")
    files = set()
    for method in ("minmax", "percentile --max-percentile=50", "moving-average --moving-avg-batch=2", "least-error"):
        succeeds(f"quantize m.tflite saved.circle {form} --method {method} --statistics=all.stats")
        succeeds(f"quantize m.tflite fresh.circle {form} --method {method} --data=all.npy")
        assert (tmp_path / "saved.circle").read_bytes() == (tmp_path / "fresh.circle").read_bytes()
        files.add((tmp_path / "saved.circle").read_bytes())
    assert len(files) >= 3

    assert "other than statistics" in folder.run("calibrate", "m.tflite", "all.npy", "--data=a.npy").stderr
    assert "of another model" in Folder(tmp_path, (4,)).error("--statistics=all.stats")
    assert "'a.npy': it is not a file of" in folder.error("--statistics=a.npy")
