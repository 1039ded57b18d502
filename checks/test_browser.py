"""The reports in headless Chromium, with the network off."""

import io
import json
import shutil

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.io import read, write
from conftest import ROOT, nital
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy.spatial.transform import Rotation

FLAGS = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
HOSTILE = "<script>alert(1)<!-- \"a\" 'b'"


def polycrystal():
    """Eight grains of copper at the corners of a free cube."""
    crystal = bulk("Cu", cubic=True).repeat(15)
    crystal.center(about=0)
    grains = []
    for corner, turn in zip(np.ndindex(2, 2, 2), Rotation.random(8, rng=1), strict=True):
        positions = turn.apply(crystal.positions)
        grains.append(positions[np.abs(positions).max(axis=1) < 14] + 29.6 * np.array(corner))
    return Atoms(f"Cu{sum(map(len, grains))}", np.concatenate(grains))


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    nital("crystal", "detect", ROOT / "examples" / "nickel.dump.gz", "-o", folder / "crystal")
    cube = ["--edge", 28, "--rate", 4e9, "--equilibration", 1, "--strain", 0.13]
    nital("crystal", "compress", *cube, "-o", folder / "compress")
    nital("glass", "quench", "--atoms", 500, "--rate", 5e13, "-o", folder / "quench")
    sample = [folder / "quench" / "samples" / "sample_000.data", "--potential", "CuZr-Borovikov2016"]
    nital("glass", "predict", *sample, "--direction", "+xy,-xy", "--verify", "-o", folder / "glass")
    nital("nano", "study", "Ag,Cu", "--atoms", 38, "--stride", 2, "--rounds", 2, "-o", folder / "nano")
    write(folder / "grains.xyz", polycrystal())
    nital("crystal", "detect", folder / "grains.xyz", "-o", folder / "grains")
    # One vacancy is in the middle, and the cell's corner cuts the other's shell in eight.
    iron = bulk("Fe", cubic=True).repeat(12)
    del iron[[0, np.linalg.norm(iron.positions - 17.2, axis=1).argmin()]]
    write(folder / "vacancies.xyz", iron)
    nital("crystal", "detect", folder / "vacancies.xyz", "-o", folder / "vacancies")
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a page. Any error, warning, dialog or request for another file fails the test."""
    faults, contexts = [], []

    def visit(folder, width=1280, script=""):
        size = {"width": width, "height": 800}
        contexts.append(browser.new_context(offline=True, viewport=size, has_touch=width < 600))
        page, address = contexts[-1].new_page(), (folder / "report.html").as_uri()
        page.add_init_script(script)
        # Software rendering warns of its own slowness.
        page.on("console", lambda message: "GL Driver" in message.text or faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on(
            "request",
            lambda request: (
                request.url == address or request.url.startswith(("data:", "about:")) or faults.append(request)
            ),
        )
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def picture(page):
    # With the pointer and the focus elsewhere, only the drawing can differ.
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(), new Promise(requestAnimationFrame)")
    return page.locator("canvas").screenshot()


def drag(page, *, shift=False):
    page.locator("canvas").hover()
    box = page.locator("canvas").bounding_box()
    if shift:
        page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 40, box["y"] + box["height"] / 2 + 20)
    page.mouse.up()
    page.keyboard.up("Shift")


def assert_each_changes_the_picture(page, *actions):
    seen = [picture(page)]
    for number, action in enumerate(actions):
        action()
        seen.append(picture(page))
        assert seen[-1] != seen[-2], f"action {number}"


def test_the_camera_slices_and_colours_of_a_crystal(reports, visit):
    page = visit(reports / "crystal")
    first = picture(page)
    assert not page.get_by_role("checkbox", name="fcc").is_checked()
    assert_each_changes_the_picture(
        page,
        lambda: drag(page),
        lambda: drag(page, shift=True),
        lambda: (page.locator("canvas").hover(), page.mouse.wheel(0, -200)),
        lambda: page.locator("canvas").press("ArrowLeft"),
    )
    page.click("#reset-button")
    assert picture(page) == first
    assert_each_changes_the_picture(
        page,
        lambda: page.get_by_role("checkbox", name="See-through").uncheck(),
        lambda: page.get_by_role("checkbox", name="surface").uncheck(),
        lambda: page.get_by_role("checkbox", name="Burgers vectors").uncheck(),
        lambda: page.select_option("#layer", "CNA"),
        lambda: page.select_option("#layer", "Ackland-Jones"),
        lambda: page.select_option("#layer", "Steinhardt q6"),
        lambda: page.get_by_role("checkbox", name="stacking fault").uncheck(),
        lambda: page.select_option("#slice", "z"),
        lambda: page.fill("#depth", "0.9"),
        lambda: page.locator("tr[data-target]").first.click(),
    )


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def share_of(color, image):
    """That of the pixels which are a strong shade of a colour."""
    tints, tint = (values - np.mean(values, axis=-1, keepdims=True) for values in (image, np.array(color)))
    strength = np.linalg.norm(tints, axis=-1)
    return np.mean((strength > 45) & (tints @ tint > 0.97 * strength * np.linalg.norm(tint)))


def row_of(page, title, text=""):
    return page.locator(f"h2:text-is('{title}') + p + div tr[data-target]").filter(has_text=text)


def test_the_saved_picture_is_large_and_has_its_legend(reports, visit):
    page = visit(reports / "crystal")
    first = picture(page)
    with page.expect_download() as download:
        page.click("#save-button")
    saved, box = pixels(download.value.path().read_bytes()), page.locator("canvas").bounding_box()
    view, legend = np.split(saved, [round(2400 * box["height"] / box["width"])])
    assert saved.shape[1] == 2400 and share_of([0, 190, 60], view) > 1e-3 and share_of([0, 190, 60], legend) > 1e-3
    assert np.abs(pixels(picture(page)) - pixels(first)).mean() < 0.1


def test_a_click_on_a_defect_shows_it_whole_alone_and_named(reports, visit):
    page = visit(reports / "vacancies")
    page.get_by_role("checkbox", name="vacancy shell").uncheck()
    page.select_option("#slice", "z")
    page.fill("#depth", "0")
    for row in row_of(page, "Defects").all():
        row.click()
        image = pixels(picture(page))
        height, width, _ = image.shape
        middle = image[height // 4 : -height // 4, width // 2 - height // 4 : width // 2 + height // 4]
        assert share_of([0, 158, 115], middle) > 0.3 and page.locator("#ring").is_visible()
        assert page.inner_text("#focus-name") == f"vacancy (defect {row.locator('td').first.inner_text()})"
    page.click("#all-button")
    assert not page.locator("#ring").is_visible() and share_of([0, 158, 115], pixels(picture(page))) == 0

    page = visit(reports / "crystal")
    lines = share_of([0, 190, 60], pixels(picture(page)))
    row_of(page, "Defects", "stacking fault").first.click()
    image = pixels(picture(page))
    assert share_of([86, 180, 233], image) > 0.02 and share_of([0, 190, 60], image) < lines / 2


def test_after_back_the_controls_agree_with_the_view(reports, visit):
    page = visit(reports / "compress")
    state = "[...document.querySelectorAll('#viewer :is(input, select)')].map((each) => [each.value, each.checked])"
    first = page.evaluate(state), picture(page)
    page.get_by_role("checkbox", name="fcc").check()
    page.fill("#shot", "3")
    page.select_option("#layer", "CNA")
    page.select_option("#slice", "z")
    changed = page.evaluate(state), picture(page)
    page.goto("about:blank")
    page.go_back()
    assert (page.evaluate(state), picture(page)) in (first, changed)


def test_a_trajectory_speaks_of_one_frame_and_plays(reports, visit):
    page = visit(reports / "compress")
    counts = page.locator("table").first.locator("td:nth-child(4)").all_inner_texts()
    assert "Its 2,457 atoms" in page.inner_text(".finding")
    assert sum(int(text.replace(",", "")) for text in counts) == 2457
    assert page.inner_text("#remark") == ""
    page.fill("#shot", "0")
    assert page.inner_text("#remark") == "This frame has no defects."
    page.click("#play-button")
    page.wait_for_function("document.getElementById('shot').value >= 2")
    page.get_by_role("button", name="Pause").click()
    assert page.inner_text("#shot-label").startswith(f"Frame {page.input_value('#shot')},")
    row_of(page, "Events", "nucleation").first.click()
    assert page.inner_text("#focus-name").startswith("nucleation by frame")


def test_a_polycrystal_is_seen_through_and_has_its_orientations(reports, visit):
    page = visit(reports / "grains")
    assert pixels(picture(page)).mean(axis=-1).min(axis=0).mean() > 100
    assert "grains" in page.inner_text("aside") and "each class" not in page.inner_text("aside")
    assert_each_changes_the_picture(page, lambda: page.locator("aside [data-target]").click())
    assert page.input_value("#layer") == "grain" and page.locator("#legend img").is_visible()
    for name in ("pole_figure", "grain_sizes", "disorientations"):
        assert (reports / "grains" / "figures" / f"{name}.svg").exists()


def test_on_a_phone_the_controls_are_large_and_stay_put(reports, visit):
    page = visit(reports / "compress", 360)
    controls = page.locator(":is(input, select, button):visible")
    assert min(control.bounding_box()["height"] for control in controls.all()) >= 30
    tops = set()
    for frame in ("0", "12", page.get_attribute("#shot", "max")):
        page.fill("#shot", frame)
        tops.add(page.evaluate("document.getElementById('shot').getBoundingClientRect().top + scrollY"))
    assert len(tops) == 1
    page.get_by_role("checkbox", name="fcc").check()
    page.locator("canvas").tap()
    view = page.locator("canvas").bounding_box()
    assert page.locator("#details").bounding_box()["y"] > view["y"] + view["height"]
    page.fill("#shot", "0")
    assert not page.locator("#details").is_visible()


def test_the_glass_page_judges_its_prediction(reports, visit):
    page, summary = visit(reports / "glass"), json.loads((reports / "glass" / "summary.json").read_text())
    verdict, finding = summary["verification"], page.inner_text(".finding")
    assert f"{verdict['distance']:.1f} Å" in finding and ("prediction hit" in finding) == verdict["is_hit"]
    atoms = read(next((reports / "glass").glob("atoms.*")))
    pair = [summary["soft_spots"][0]["id"] - 1, summary["event"]["top_ids"][0] - 1]
    assert verdict["distance"] == pytest.approx(atoms.get_distance(*pair, mic=True), abs=1e-3)
    assert "moved most in the first event" in page.inner_text("#legend")
    assert "softness under -xy" in page.inner_text("#layer") and f"{summary['predicted_strain']:.4f}" in finding


def test_the_nanoalloy_page_names_the_family_of_a_particle(reports, visit):
    page = visit(reports / "nano")
    assert "It is in family" in page.inner_text("#shot-label")
    tables = page.locator("h2:has-text('Families of') + p + div table").all()
    names, colors = [], []
    for table in tables:
        names.append(set(table.locator("td:first-child").all_inner_texts()))
        colors.append({swatch.get_attribute("style") for swatch in table.locator(".swatch").all()})
    assert len(tables) == 2 and not names[0] & names[1] and not colors[0] & colors[1]
    bands = (reports / "nano" / "figures" / "mixing.svg").read_text()
    assert bands.count('opacity="0.22"') >= len(names[0]) and "\n1\n" in bands


def test_a_click_centres_a_soft_spot_and_hovering_gives_its_values(reports, visit):
    page, summary = visit(reports / "glass"), json.loads((reports / "glass" / "summary.json").read_text())
    assert_each_changes_the_picture(
        page,
        lambda: page.select_option("#layer", "softness under -xy"),
        lambda: page.select_option("#layer", "softness under +xy"),
        lambda: page.fill("#threshold", "1"),
    )
    for row, spot in list(zip(row_of(page, "Soft spots").all(), summary["soft_spots"], strict=True))[:3]:
        row.click()
        assert page.inner_text("#focus-name").endswith(f"around atom {spot['id']}")
        page.locator("canvas").hover()
        assert page.inner_text("#details").startswith("atom ")
    softest = summary["soft_spots"][0]
    assert page.inner_text("#high") == f"{softest['softness']:.3g}"


def test_the_frame_slider_and_the_plots_follow_each_other(reports, visit):
    page = visit(reports / "compress")
    cursors = page.locator("[data-spots] path")
    before = [cursor.get_attribute("d") for cursor in cursors.all()]
    assert_each_changes_the_picture(page, lambda: page.fill("#shot", "0"))
    assert page.inner_text("#shot-label").startswith("Frame 0, at a strain of 0.0000")
    assert len(before) >= 2 and all(a != b.get_attribute("d") for a, b in zip(before, cursors.all(), strict=True))
    plot = page.locator("[data-spots]").first
    plot.click(position={"x": plot.bounding_box()["width"] - 5, "y": 100})
    assert [cursor.get_attribute("d") for cursor in cursors.all()] == before


def test_a_click_on_the_mixing_curve_shows_that_particle(reports, visit):
    page = visit(reports / "nano")
    curve, family_map = page.locator("aside [data-spots]").all()
    x, y, *_ = json.loads(curve.get_attribute("data-spots"))[3]
    scale = curve.bounding_box()["width"] / 560
    assert_each_changes_the_picture(page, lambda: curve.click(position={"x": x * scale, "y": y * scale}))
    assert page.inner_text("#shot-label").startswith("Ag6Cu32")
    assert_each_changes_the_picture(
        page,
        lambda: page.select_option("#slice", "front"),
        lambda: family_map.click(position={"x": 90, "y": 60}),
        lambda: page.locator(".gallery figure").last.click(),
    )


def test_tables_sort_by_value(reports, visit):
    table = visit(reports / "crystal").locator("table").first
    for descending in (False, True):
        table.get_by_role("button", name="atoms").click()
        counts = [int(text.replace(",", "")) for text in table.locator("td:nth-child(4)").all_inner_texts()]
        assert counts == sorted(counts, reverse=descending)


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("name", ["crystal", "compress", "grains", "glass", "nano"])
def test_a_page_fits_its_window_and_uses_one_context(name, width, reports, visit):
    count = "const get = HTMLCanvasElement.prototype.getContext; window.contexts = 0;"
    count += "HTMLCanvasElement.prototype.getContext = function (...a) { contexts++; return get.apply(this, a); }"
    page = visit(reports / name, width, count)
    assert page.evaluate("[document.documentElement.scrollWidth <= innerWidth, contexts]") == [True, 1]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.locator("canvas").bounding_box()["y"] < 600


def test_without_webgl_there_is_the_still_picture(reports, visit):
    page = visit(reports / "crystal", script="HTMLCanvasElement.prototype.getContext = () => null")
    assert page.locator("#viewer > img").is_visible()
    assert not page.locator("canvas").is_visible() and not page.locator("#slice").is_visible()


def test_names_and_comments_stay_text(tmp_path, visit):
    path, label = tmp_path / f"{HOSTILE}.xyz", "</script><script>alert(2)</script>"
    write(tmp_path / "clean.xyz", bulk("Cu", cubic=True).repeat(3))
    text = (tmp_path / "clean.xyz").read_text().replace("\nCu ", f"\n{label} ", 5)
    path.write_text(text.replace(' pbc="', f' formula="{label}" pbc="'))
    nital("crystal", "detect", path, "-o", tmp_path / "crystal")
    page = visit(tmp_path / "crystal")
    assert page.inner_text("h1") == f"Structures in {HOSTILE}.xyz" and label in page.inner_text("table")
    path.write_text("".join(f'3\nformula="{label}"\nCu 0 0 0\nCu 2.5 0 0\nCu {x} 2.2 0\n' for x in (0, 1, 2)))
    nital("nano", "families", path, "-o", tmp_path / "nano")
    assert visit(tmp_path / "nano").inner_text("#shot-label").startswith(label)
