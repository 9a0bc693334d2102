"""The page, in a real browser and from a local file."""

import os
import shutil

import numpy as np
import pytest

from affinelogic.learn.training import Recipe, train
from affinelogic.logic.truth_table import TruthTable
from affinelogic.sources import read
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.document import page
from tests.views.networks import COUNTER, MARKED_UP, MARKUP, STEP_XOR, XOR, random_network

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

OFFLINE = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = [*OFFLINE.split(), "disable-sync", f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def open(self, network, circuit=None, title="Title", width=1100):
        self.path.write_text(page(Subject(network, circuit), title), encoding="utf-8")
        screen = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.browser.get(self.path.as_uri())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.browser.execute_script(script, selector)

    def type(self, selector, text):
        self.find(selector).clear()
        self.browser.execute_script("arguments[0].select()", self.find(selector))
        self.press(text)

    def press(self, *keys):
        webdriver.ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def broken_rows(self):
        return [text[1:3] for text in self.texts("#truth tr.broken")]


@pytest.fixture
def shown(browser, tmp_path):
    yield Page(browser, tmp_path / "page.html")
    assert browser.get_log("browser") == []  # no script error, and no request that the page's policy had to block


def test_values_flow_through_the_diagram_and_the_matrices(shown):
    shown.open(XOR)
    shown.find('button[aria-label="b"]').click()
    assert shown.texts(".node .name") == ["a = 0", "b = 1", "h1 = 0", "h2 = 1", "y = 1"]
    assert shown.texts("[data-sum]") == ["−1", "1"]
    assert shown.texts('#truth [aria-current="true"] td') == ["✓", "0", "1", "1"]
    shown.find('.node[data-unit="0,0"]').click()
    assert shown.texts("output.bit") == ["0"]


def test_editing_a_weight_shows_which_rows_break(shown):
    shown.open(XOR)
    shown.type('input[data-entry="1,1,0"]', "0.5")
    assert (shown.broken_rows(), shown.texts(".wrong")) == (["01"], ["0.5, not 1"])
    shown.type('input[data-entry="0,2,0"]', "1")
    assert shown.broken_rows() == ["00", "01", "10", "11"]
    assert shown.texts('.node[data-unit="1,0"] .bias') == ["bias 1"]
    shown.find("#restore").click()
    assert (shown.broken_rows(), shown.find(".verdict").text) == ([], "✓ All 4 rows are right")


def test_a_dont_care_row_cannot_break(shown):
    shown.open(STEP_XOR, TruthTable(("a", "b"), ("y",), (0b0110,), (0b1000,)).to_circuit())
    shown.type('input[data-entry="1,2,0"]', "0")
    assert shown.broken_rows() == ["00"]


def test_the_counter_is_clocked_and_edited_by_keyboard_alone(shown):
    shown.open(COUNTER)
    shown.press(Keys.TAB, Keys.SPACE, Keys.TAB, Keys.TAB, Keys.ENTER, Keys.ENTER, Keys.ENTER)
    assert shown.texts("#record tr") == ["step012", "signal111", "count010", "carry010"]
    assert shown.find('button[aria-label="count"]').get_attribute("aria-pressed") == "true"
    shown.press(Keys.TAB, Keys.ENTER)
    assert (shown.texts("#record td"), shown.texts("button.bit")) == ([], ["1", "0"])
    shown.press(*[Keys.TAB] * 7, Keys.ARROW_UP)  # the first weight of W2, which was 0
    assert shown.broken_rows() == ["01", "10", "11"]
    assert shown.texts('.edge[data-entry="1,0,0"]') == ["1"]


def test_markup_in_names_stays_text_and_the_page_fits_a_phone(shown):
    shown.open(MARKED_UP, title=MARKUP[0], width=340)
    assert shown.texts(".port .name") == MARKUP
    assert shown.browser.title == shown.find("h1").text == MARKUP[0]
    assert shown.texts("img, i") == []
    shown.find("button.bit").click()
    assert shown.texts("output.bit") == ["1"]
    assert shown.browser.execute_script("return document.documentElement.scrollWidth") <= 340


def test_a_trained_network_is_read_at_one_half(shown):
    training = train(read("xor"), Recipe(width=1, epochs=100))
    shown.open(training.network(), training.circuit)
    outputs = training.network()([[0, 0], [0, 1], [1, 0], [1, 1]]).ravel()
    assert [text[:5] for text in shown.texts("#truth td.divided")] == [f"{value:.3f}" for value in outputs]
    assert shown.broken_rows() == [f"{row:02b}" for row in np.flatnonzero((outputs > 0.5) != [0, 1, 1, 0])]


def test_a_large_network_has_a_summary_and_takes_words(shown):
    network, number = random_network([70, 40, 4]), 0x2F_0123_4567_89AB_CDEF
    shown.open(network, width=340)
    shown.type("input.word", hex(number))
    expected = network([number >> bit & 1 for bit in range(70)]).tolist()
    assert shown.texts("output.bit") == [str(value) for value in reversed(expected)] != ["0"] * 4
    assert "40 hidden, 40 in the widest layer" in shown.texts(".facts td")
    shown.press("0")  # now more than 70 bits
    assert shown.find("input.word").get_attribute("aria-invalid") == "true"
    assert shown.browser.execute_script("return document.documentElement.scrollWidth") <= 340


def test_a_huge_network_is_a_small_page():
    text = page(Subject(random_network([700, 700, 700], density=0.5)), "")
    assert "too large to draw or run" in text
    assert len(text) < 15_000
