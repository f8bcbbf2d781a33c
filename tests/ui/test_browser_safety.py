"""No stale export, no lost edit and no dead key, tried with real keys and a real pointer."""

import re
import shutil

import pytest
from chromium import (
    FIREFOX,
    answered,
    catch_up,
    drag,
    drag_on_screen,
    go_to,
    on_screen,
    served,
    type_into,
    wait_for_frame,
    wait_until_tracked,
)
from footage import picture, true_box, write_clip
from page_model import until
from page_user import SIZE, box_shown, click, draw, expect, press
from PIL import Image

from followspot import read_tracks

CORNER = (10, 90, 24, 24)  # where the square never goes


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with served(tmp_path_factory.mktemp("home")) as (_, address):
        yield address


@pytest.fixture
def own_clip(clip, request):
    """With bytes of its own, so that the shared server finds no work on it."""
    clip.write_bytes(clip.read_bytes() + b"\0\0\0\0free" + request.node.name.encode())
    return clip


@pytest.fixture
def long_clip(tmp_path):
    """It takes no time to make, and longer to track or to render than a test waits."""
    (folder := tmp_path / "long").mkdir()
    Image.fromarray(picture(0)).save(folder / "0.png")
    for index in range(1, 9000):
        (folder / f"{index}.png").hardlink_to(folder / "0.png")
    return folder


@pytest.fixture
def page(page, site, own_clip):
    """With one target, tracked from frame 0."""
    page.goto(site)
    catch_up(page)
    open_path(page, own_clip)
    draw(page, true_box(0))
    wait_until_tracked(page)
    return page


def open_path(page, path):
    page.wait_for_selector("dialog[open], .has-clip")
    page.keyboard.press("o")
    type_into(page, "#path", "")
    page.keyboard.insert_text(f"'{path.as_uri()}'")
    press(page, "Enter")
    expect(page.locator("#open-dialog")).to_be_hidden()
    wait_for_frame(page, 0)


def saved(clip):
    return read_tracks(f"{clip}.followspot.json").targets


def names(page):
    return page.locator("#targets .name")


def test_an_export_is_offered_only_while_it_matches_the_work(page, new_tab, site, tmp_path):
    status, holds, link = map(page.locator, ["#export-status", "#export-holds", "#download"])
    page.keyboard.press("e")
    page.click(".cards >> text=Blur")
    type_into(page, "[name=margin]", 0.5)
    press(page, "Enter")
    page.keyboard.press("Escape")
    page.reload()
    page.click("#export >> text=Export ready")
    expect(holds).to_contain_text("Blur of Target 1 in clip.mp4 Margin, in box sizes: 0.5")
    expect(link).to_be_visible()
    expect(page.locator("[name=margin]")).to_have_value("0.5")

    (other := new_tab()).goto(site)
    wait_for_frame(other, 0)
    for place in range(5):
        draw(other, (4 + 20 * place, 104, 14, 14))
    page.bring_to_front()
    expect(status).to_have_text("Out of date")
    expect(link).to_be_hidden()
    expect(page.locator("#export-targets :checked")).to_have_count(6)
    page.click("#export-targets >> text=Target 6")
    page.keyboard.press("Escape")
    page.click("#export >> text=Export…")
    click(page, "#start-export")
    expect(page.locator("#export-path")).to_contain_text("clip-5-targets-blur.mp4")
    expect(page.locator("#export-notes")).to_contain_text("It leaves out Target 6.")
    page.click("#tick-all")
    expect(status).to_have_text("Last export")

    page.keyboard.press("Escape")
    open_path(page, write_clip(tmp_path / "other.mp4", 5))
    draw(page, true_box(0))
    page.click("#export >> text=Export…")
    expect(page.locator("#export-result")).to_be_hidden()
    expect(other.locator("#notice")).to_contain_text("Another tab has opened other.mp4")


def test_a_blur_comes_with_its_review_sheet_and_options_show_where_they_apply(page):
    page.keyboard.press("e")
    page.click(".cards >> text=YOLO")
    expect(page.locator("[name=split]")).to_be_hidden()
    page.click("[name=dataset]")
    expect(page.locator("[name=split]")).to_be_visible()
    page.click(".cards >> text=Blur")
    click(page, "#start-export")
    expect(link := page.locator("#export-extras a")).to_have_text("Open the review sheet")
    kind = page.evaluate("async (url) => (await fetch(url)).headers.get('content-type')", link.get_attribute("href"))
    assert kind == "image/png"


def test_a_killed_server_leaves_no_unfinished_export(new_tab, long_clip, tmp_path):
    with served(tmp_path, long_clip) as (server, address):
        (page := new_tab()).goto(address)
        wait_for_frame(page, 0)
        draw(page, true_box(0))
        before = set(tmp_path.iterdir())
        page.keyboard.press("e")
        page.click(".cards >> text=Blur")
        page.click("#as-is")
        click(page, "#start-export")
        until(lambda: any(tmp_path.glob(".*/*.partial")))
        server.kill()
        expect(page.locator("#export-status")).to_have_text("Not exported")
        expect(page.locator("#export")).to_have_text("Export…")
    until(lambda: set(tmp_path.iterdir()) <= before)


def test_a_clip_chosen_from_the_disk_is_known_by_its_content(page, own_clip, tmp_path):
    open_path(page, write_clip(tmp_path / "other.mp4", 5))
    page.keyboard.press("o")
    page.set_input_files("#file", shutil.copy(own_clip, tmp_path / "download.mp4"))
    expect(names(page)).to_have_text(["Target 1"])
    expect(page.locator("#clip-name")).to_have_text("clip.mp4")
    open_path(page, write_clip(own_clip, 60, draw=lambda index: picture(index + 1)))
    expect(names(page)).to_have_count(0)
    click(page, "#notice >> text=Track from its boxes")
    expect(names(page)).to_have_count(1)
    page.keyboard.press("o")
    type_into(page, "#path", "/no/such.mp4\n")
    expect(page.locator("#open-problem")).to_contain_text("Cannot read /no/such.mp4")


def test_what_is_removed_is_said_and_undo_shows_where(page, own_clip):
    notice = page.locator("#notice")
    page.keyboard.press("Delete")
    expect(notice).to_contain_text("only box of Target 1")
    draw(page, CORNER)
    page.keyboard.press("ArrowUp")
    go_to(page, 20)
    press(page, "Alt+ArrowRight")
    go_to(page, 10)
    page.keyboard.press("a")
    page.keyboard.type("30")
    expect(page.locator("#absent-warning")).to_have_text("This removes your box on frame 20.")
    press(page, "Enter")
    expect(notice).to_contain_text("absent on frames 10-30, and removed your box of it on frame 20")
    click(page, "#notice >> text=Undo")
    page.keyboard.press("ArrowDown")
    press(page, "Control+z")
    wait_for_frame(page, 20)
    expect(page.locator("#targets .selected .name")).to_have_text("Target 1")


@pytest.mark.skipif(FIREFOX is not None, reason="Playwright gives Firefox two single clicks")
def test_a_double_click_removes_one_target_or_renames_it(page, own_clip):
    notice = page.locator("#notice")
    draw(page, CORNER)
    colour = page.locator("#targets .dot").last.get_attribute("style")
    with answered(page):
        page.locator("#targets .bin").first.dblclick(delay=100)
    expect(notice).to_contain_text("Removed Target 1.")
    assert page.locator("#targets .dot").get_attribute("style") == colour
    click(page, "#notice >> text=Undo")
    names(page).first.dblclick()
    page.keyboard.type("cat\n")
    until(lambda: [target.name for target in saved(own_clip)] == ["cat", "2"])


def test_a_name_is_typed_only_on_request_and_is_never_lost(page, own_clip):
    draw(page, CORNER)
    names(page).first.click()
    page.keyboard.type("nz ")
    wait_for_frame(page, 59)
    expect(names(page)).to_have_text(["Target 1", "Target 2"])
    page.keyboard.press("F2")
    page.keyboard.type("9")
    page.reload()
    expect(names(page)).to_have_text(["9", "Target 2"])
    page.locator("#targets .pencil").last.click()
    page.keyboard.type("9")
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.keyboard.type("0")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert saved(own_clip)[1].name == "90"
    page.keyboard.press("Escape")
    expect(names(page)).to_have_text(["9", "Target 2"])


def test_another_tabs_target_takes_nothing_over(page, new_tab, site, own_clip):
    page.keyboard.press("r")
    (other := new_tab()).goto(site)
    wait_for_frame(other, 0)
    draw(other, CORNER)
    page.bring_to_front()
    expect(names(page)).to_have_count(2)
    draw(page, (120, 30, 30, 30))
    assert [target.boxes[0] for target in saved(own_clip)] == [
        pytest.approx(b, abs=0.5) for b in ((120, 30, 30, 30), CORNER)
    ]
    page.keyboard.press("F2")
    click(other, "#targets .bin >> nth=0")
    expect(names(page)).to_have_text(["Target 2"])
    page.keyboard.press("End")
    wait_for_frame(page, 59)


def test_fields_and_menus_give_the_keys_back(page, own_clip):
    go_to(page, 5)
    page.click("#frame")
    page.keyboard.type("12")
    page.keyboard.press("Tab")
    wait_for_frame(page, 12)
    expect(page.locator("#frame")).not_to_be_focused()
    type_into(page, "#frame", 40)
    page.keyboard.press("Escape")
    for frame, menu in enumerate(["#tracker", "#speed"], 13):
        page.click(menu)
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Escape")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("ArrowRight")
        wait_for_frame(page, frame)
    expect(page.locator("#speed")).to_contain_text("1")
    own_clip.with_name("clip.mp4.followspot.json").write_text("{}")  # so that the next edit is refused
    page.click("#tracker")
    click(page, ".menu >> text=spot-large")
    expect(page.locator("#notice")).to_contain_text("Another program has changed")
    expect(page.locator("#tracker")).to_have_text("spot")


def test_a_box_is_nudged_and_typed(page, own_clip):
    x, y, w, h = saved(own_clip)[0].boxes[0]
    for key in "Alt+ArrowRight", "Alt+ArrowRight", "Alt+Shift+ArrowUp", "Control+ArrowDown":
        page.keyboard.press(key)
    until(lambda: saved(own_clip)[0].boxes[0] == pytest.approx((x + 2, y - 10, w, h + 1)))
    press(page, "Control+z")
    assert saved(own_clip)[0].boxes[0] == (x, y, w, h)
    page.click("#box-x")
    for text in "70,5", "", "40", "no":
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    expect(page.locator("#notice")).to_contain_text("The height is a number")
    until(lambda: saved(own_clip)[0].boxes[0] == (70.5, y, 40, h))
    type_into(page, "#box-y", 50)
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.reload()
    expect(page.locator("#box-y")).to_have_value("50.0")


def test_the_pointer_does_what_it_seems_to(page, own_clip):
    x, y, w, _ = box = saved(own_clip)[0].boxes[0]
    for point, slip in ((20, 30), (3, 3)), ((20, 30), (60, 2)), ((x + 9, y + 9), (3, 3)):
        left, top = on_screen(page, point, SIZE)
        drag_on_screen(page, (left, top), (left + slip[0], top + slip[1]))
    left, top = on_screen(page, (x + w, y + 10), SIZE)
    with answered(page):
        drag_on_screen(page, (left + 3, top), (left + 60, top + 60))
    assert [target.boxes[0] for target in saved(own_clip)][:-1] == [box]

    page.keyboard.press("t")
    draw(page, (2, 2, 150, 110))
    drag(page, (20, 20), (192, 128), SIZE)
    wait_until_tracked(page)
    assert saved(own_clip)[2].boxes[0].centre == pytest.approx(SIZE, abs=1)
    assert box_shown(page)[2:] == pytest.approx([150, 110], abs=0.5)


def test_a_box_on_an_untracked_frame_corrects_and_the_other_meaning_is_offered(page, long_clip):
    open_path(page, long_clip)
    draw(page, true_box(0))
    press(page, "s")
    go_to(page, 8999)
    expect(page.locator("#targets .state")).to_have_text("not tracked")
    draw(page, true_box(0))
    assert [[*target.boxes] for target in saved(long_clip)] == [[0, 8999]]
    page.click("#notice >> text=Make it a new target")
    expect(names(page)).to_have_count(2)
    assert [[*target.boxes] for target in saved(long_clip)] == [[0], [8999]]
    press(page, "s")


def test_following_keeps_the_users_zoom_and_outlasts_the_wheel(page):
    sign, zoom = page.locator("#following"), page.locator("#zoom")
    fitted = zoom.inner_text()
    page.keyboard.press("z")
    expect(sign).to_contain_text("Following Target 1")
    page.keyboard.press("z")
    expect(zoom).to_have_text(fitted)
    page.keyboard.type("+++")
    expect(zoom).not_to_have_text(fitted)
    catch_up(page)
    chosen = zoom.inner_text()
    for is_following in True, False, True:
        page.keyboard.press("z")
        expect(sign).to_be_visible(visible=is_following)
        expect(zoom).to_have_text(chosen)
    page.mouse.move(200, 200)
    page.mouse.wheel(0, -100)
    expect(zoom).not_to_have_text(chosen)
    go_to(page, 20)
    x, y, w, h = box_shown(page)
    stage = page.locator("#stage").bounding_box()
    assert on_screen(page, (x + w / 2, y + h / 2), SIZE)[0] == pytest.approx(stage["width"] / 2, abs=5)


def test_a_tag_covers_no_small_neighbour(page):
    draw(page, (82, 50, 5, 4))  # where the first target's tag was
    page.mouse.move(0, 0)
    page.keyboard.press("ArrowUp")
    catch_up(page)
    shown = page.evaluate(
        """([x, y]) => {
            const stage = document.getElementById("stage");
            return [...stage.getContext("2d").getImageData(x, y - stage.getBoundingClientRect().top, 1, 1).data];
        }""",
        on_screen(page, (84.5, 52), SIZE),
    )
    assert shown[:3] == pytest.approx(picture(0)[52, 84].tolist(), abs=25)


def test_a_click_on_a_crop_goes_to_its_frame(page):
    page.wait_for_selector('#lanes[aria-busy="false"]')
    lanes, caption = page.locator("#lanes").bounding_box(), page.locator("#preview")
    page.mouse.move(lanes["width"] * 0.7, lanes["y"] + 20)
    expect(caption).to_be_visible()
    frame = int(re.search(r"Frame (\d+)", caption.inner_text())[1])
    assert 37 <= frame <= 43
    page.mouse.down()
    page.mouse.move(lanes["width"] * 0.7 + 2, lanes["y"] + 20)
    page.mouse.up()
    wait_for_frame(page, frame)
    page.keyboard.press("c")
    expect(caption).to_be_hidden()
