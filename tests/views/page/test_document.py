"""The page, in a real browser and from a local file. Firefox is used too where geckodriver is installed."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from affinelogic import lesson
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.sources import read
from affinelogic.views.drawing.subject import Subject
from affinelogic.views.page.document import write_page
from tests.circuits import random_circuit, reference
from tests.matrices import gate, wide_and
from tests.views.networks import COUNTER, MARKED_UP, MARKUP, STEP_XOR, STUCK_XOR, TEXTBOOK_XOR, XOR, random_network

webdriver, wait = pytest.importorskip("selenium.webdriver"), pytest.importorskip("selenium.webdriver.support.wait")
Keys = webdriver.Keys

OFFLINE = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
PHONE, LAPTOP = (390, 720), (1280, 720)
# The counter of three bits, with a unit for each input and one for each carry.
COUNTER_3 = Network.from_matrices(
    [
        [[1, 0, 0, 0, 1, 1, 1, 0], [0, 1, 0, 0, 1, 1, 1, 0], [0, 0, 1, 0, 0, 1, 1, 0], [0, 0, 0, 1, 0, 0, 1, 0],
         [0, 0, 0, 0, -1, -2, -3, 1]],
        [[0, 1, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, -2, 1, 0, 0], [0, 0, -2, 1, 0],
         [1, 0, 0, -2, 0], [0, 0, 0, 0, 1]],
    ],
    inputs=read("counter:3").inputs, outputs=read("counter:3").outputs, initial_state=[0, 0, 0],
)  # fmt: skip


def chromium(program, driver, profile):
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = [*OFFLINE.split(), "disable-sync", f"user-data-dir={profile}"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def firefox(program, driver, _profile):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


BROWSERS = {
    chromium: (shutil.which("chromium"), shutil.which("chromedriver")),
    firefox: (shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")),
}


@pytest.fixture(
    scope="module",
    params=[pytest.param(start, marks=pytest.mark.slow) for start, programs in BROWSERS.items() if all(programs)],
)
def browser(request, tmp_path_factory):
    with request.param(*BROWSERS[request.param], tmp_path_factory.mktemp("profile")) as started:
        yield started


class Visit:
    def __init__(self, browser, path):
        self.browser, self.path, self.run = browser, path, browser.execute_script

    def open(self, network, source=None, title="Title", screen=LAPTOP):
        self.show(write_page(Subject(network, source and read(source)), title), screen)

    def show(self, page, screen=LAPTOP):
        page.save(self.path)
        size = dict(zip(("width", "height"), screen, strict=True))
        if self.browser.name == "firefox":
            self.browser.browsing_context.set_viewport(context=self.browser.current_window_handle, viewport=size)
        else:
            metrics = {**size, "deviceScaleFactor": 1, "mobile": False}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get(self.path.as_uri())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression):
        return self.run(f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def type(self, selector, text):
        self.run("arguments[0].focus(); arguments[0].select()", self.find(selector))
        self.press(text)

    def edit(self, entry, text):
        self.type(f'input[data-entry="{entry}"]', text)

    def press(self, *keys):
        webdriver.ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def verdict(self):
        return self.texts("#verdict")[0]

    def broken_rows(self):
        return self.each("#truth tr.broken", "it.dataset.row.replaceAll(',', '')")

    def in_sight(self, selector):
        """Whether the top and the bottom of each element are on the screen, with nothing over them."""
        ends = "[box.top + 3, box.bottom - 3].map((y) => document.elementFromPoint(box.left + box.width / 2, y))"
        return self.each(selector, f"((box) => {ends})(it.getBoundingClientRect()).every((hit) => it.contains(hit))")

    def shaded(self, picture, places):
        """Whether each place, in pixels from the top left of the picture's window, is in the blue region."""
        script = "return arguments[1].map(([x, y]) => arguments[0].isPointInFill(new DOMPoint(x, y)))"
        return self.run(script, self.find(f"{picture} .region"), np.asarray(places).tolist())

    def discs(self, picture):
        return self.each(f"{picture} .disc circle:not(.halo)", "[it.cx.baseVal.value, it.cy.baseVal.value]")


@pytest.fixture
def shown(browser, tmp_path):
    yield Visit(browser, tmp_path / "page.html")
    if browser.name != "firefox":  # which has no log to fetch
        assert browser.get_log("browser") == []  # no script error, and no request that the page's policy had to block


def test_values_flow_through_the_diagram_the_matrices_and_the_table(shown):
    shown.open(XOR, "xor")
    shown.find('button[aria-label="b"]').click()
    assert shown.texts(".node .amount") == ["0", "1", "0", "1", "1"]
    assert shown.texts("[data-sum]") == ["−1", "1"]
    assert shown.texts("#truth th") == ["", "a", "b", "h1", "h2", "y"]
    assert shown.texts('#truth [aria-current="true"] td') == ["✓", "0", "1", "0", "1", "1"]
    shown.find('.node[data-unit="0,0"] .name').click()
    assert shown.texts("output.bit") == ["0"]
    assert shown.in_sight("[aria-label=Diagram], #square, #space, .matrix") == [True] * 5


def test_editing_a_weight_shows_which_rows_break(shown):
    shown.open(XOR, "xor")
    shown.edit("1,1,0", "1.0001")
    assert (shown.broken_rows(), shown.texts(".wrong")) == (["01"], ["1.0001, not 1"])
    shown.edit("0,2,0", "1")
    assert shown.broken_rows() == ["00", "01", "10", "11"]
    assert shown.texts('.node[data-unit="1,0"] .bias') == ["bias 1"]
    shown.find("#restore").click()
    assert (shown.broken_rows(), shown.verdict()) == ([], "✓ All 4 rows are right")


def test_a_weight_is_the_number_that_was_typed_or_gets_a_message(shown):
    shown.open(XOR, "xor")
    for text, value in ("1/2", "0.5"), ("0,5", "0.5"), ("−2", "−2"), (" +.25", "0.25"):
        shown.edit("1,1,0", text)
        assert shown.texts(".wrong") == [f"{value}, not 1"]
    for text, message in ("1/0", "such as 2"), ("2x", "such as 2"), ("1,000", "could mean 1000 or 1.000"):
        shown.edit("1,1,0", text + Keys.TAB)
        assert message in shown.verdict()
        assert shown.texts("output.bit") == ["?"]
    shown.edit("0,1,1", "1/3")
    shown.edit("0,0,1", "-1/3")
    shown.edit("1,1,0", "3")
    assert shown.verdict() == "✓ All 4 rows are right"


def test_neither_the_wheel_nor_going_back_changes_a_weight_unseen(shown):
    shown.open(XOR, "xor")
    shown.edit("1,1,0", "2")
    field = shown.find('input[data-entry="1,1,0"]')
    origin = webdriver.common.actions.wheel_input.ScrollOrigin.from_element(field)
    webdriver.ActionChains(shown.browser, duration=0).scroll_from_origin(origin, 0, 100).perform()
    wait.WebDriverWait(shown.browser, 20, 0.05).until(lambda _: shown.run("return scrollY"))
    assert field.get_property("value") == "2"
    shown.run("addEventListener('unload', () => {})")  # so that the browser loads the page afresh
    shown.browser.get("about:blank")
    shown.browser.back()
    value = shown.find('input[data-entry="1,1,0"]').get_property("value")
    assert (value, shown.broken_rows()) in [("1", []), ("2", ["01"])]


def test_a_dont_care_row_may_be_either_bit(shown):
    shown.open(STEP_XOR, TruthTable(("a", "b"), ("y",), (0b0110,), (0b1000,)))
    shown.edit("1,2,0", "0")
    assert shown.broken_rows() == ["00"]


def test_a_network_without_a_source_is_never_called_right(shown):
    shown.open(STUCK_XOR)
    assert "no function to check against" in shown.verdict()
    assert "✓" not in shown.texts("main")[0]
    shown.edit("1,2,0", "-99")
    assert shown.verdict().startswith("✗ 3 of 4 rows have changed")


def test_the_row_on_the_switches_is_checked_even_if_the_sample_lacks_it(shown):
    matrix = [[1 if index % 2 else -1, 0] for index in range(20)] + [[-9, 1]]
    names = [f"x[{index}]" for index in range(20)]
    source = " & ".join("~" * (index % 2 == 0) + name for index, name in enumerate(names))
    shown.open(Network.from_matrices([matrix], ["relu"], inputs=names), source)
    shown.edit("0,20,0", "-50")
    assert shown.verdict().endswith("sampled rows is wrong; the others were not checked")
    shown.type("input.word", "0xAAAAA")
    assert shown.verdict().endswith(f"x = {'10' * 10} gives y = 0, not 1")


def test_twelve_inputs_are_checked_on_every_row(shown):
    shown.open(wide_and(12), "and:12")
    shown.edit("0,12,0", "-50")
    assert shown.verdict().startswith("✗ 1 of 4,096 rows is wrong")


def test_the_browser_simulates_every_kind_of_gate(shown):
    circuit = random_circuit(3, inputs=5, gates=60, outputs=30)
    shown.open(Network.from_matrices([[[0] * 31] * 5 + [[0] * 30 + [1]]], inputs=circuit.inputs), circuit)
    rows = shown.each("#truth tbody tr", "it.dataset.row.split(',').map(Number)")
    wrong = shown.each("#truth .out", "Number(it.matches('.wrong'))")  # the network gives 0, so each 1 is marked
    assert len(rows) == 32
    assert wrong == reference(circuit, rows).ravel().tolist()


def test_the_counter_is_clocked_and_edited_by_keyboard_alone(shown):
    shown.open(COUNTER, "counter")
    shown.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER, Keys.ENTER, Keys.ENTER)
    assert shown.texts("#record tr") == ["step012", "signal111", "count010", "carry010"]
    assert shown.find('button[aria-label="count"]').get_attribute("aria-pressed") == "true"
    shown.press(Keys.TAB, Keys.ENTER)
    assert (shown.texts("#record td"), shown.texts("button.bit")) == ([], ["1", "0"])
    shown.type('input[data-entry="1,0,0"]', Keys.ARROW_UP)
    assert shown.broken_rows() == ["01", "10", "11"]
    assert shown.texts('.edge[data-entry="1,0,0"]') == ["1"]
    shown.find('button[aria-label="signal"]').click()
    shown.find("#clock").click()
    assert shown.texts("#step") == ["Step 1: these inputs keep the state as it is"]


@pytest.mark.parametrize("screen", [PHONE, LAPTOP])
def test_the_focused_weight_and_the_wrong_row_are_in_sight_and_labels_are_readable(shown, screen):
    shown.open(COUNTER_3, "counter:3", screen=screen)
    shown.edit("1,6,0", "0")
    assert shown.verdict().endswith("signal = 1, count = 111 gives carry = 0, not 1")
    shown.run("scrollTo(0, 0)")
    shown.edit("0,0,0", "1")
    for _ in range(9):
        shown.press(*[Keys.TAB] * 7)
        assert shown.in_sight(":focus, #verdict") == [True, True]
    assert min(shown.each("svg text", "parseFloat(getComputedStyle(it).fontSize) * it.getScreenCTM().d || 11")) > 10.9
    shown.type("input.word", "4")
    assert shown.texts(".port:has(input) .bit") == ["1", "0", "0"]
    assert shown.texts('#truth [aria-current="true"] td')[:3] == ["✓", "1", "100"]
    assert shown.run("return document.documentElement.scrollWidth") <= screen[0]


@pytest.mark.parametrize("network", [XOR, TEXTBOOK_XOR, STEP_XOR, STUCK_XOR, random_network([2, 7, 4, 1])])
def test_the_regions_are_where_the_output_reads_as_1(shown, network):
    shown.open(network)
    points = np.random.default_rng(0).uniform(-0.5, 1.5, (300, 2))
    outputs = (network(points) if isinstance(network, Mlp) else network(points, real=True))[:, 0]
    clear = (abs(outputs - 0.5) > 0.02) | (not isinstance(network, Mlp))  # a curved edge is drawn in straight pieces
    assert shown.shaded("#square", (points * [100, -100] + [50, 150])[clear]) == (outputs > 0.5)[clear].tolist()
    rows = shown.each("#space .disc", "it.dataset.row.split(',').map(Number)")
    assert shown.shaded("#space", shown.discs("#space")) == (network(rows)[:, 0] > 0.5).tolist()


def test_both_pictures_move_with_a_weight(shown):
    shown.open(TEXTBOOK_XOR, "xor")
    assert shown.texts("#space .row") == ["00", "01, 10", "11"]
    line = shown.each("#square .line path:first-child", "it.getAttribute('d')")
    shown.edit("0,2,1", "-2")
    moved = shown.each("#square .line path:first-child", "it.getAttribute('d')")
    assert (moved[0] == line[0], moved[1] == line[1]) == (True, False)
    for picture in "#square", "#space":
        assert shown.shaded(picture, shown.discs(picture))[-1]
        assert shown.each(f"{picture} .disc:has(rect)", "it.dataset.row") == ["1,1"]


@pytest.mark.parametrize(("name", "reason"), [("xor", "01 and 10 give 1"), ("nand", "would give at least 2")])
def test_one_perceptron_learns_a_separable_gate_and_never_xor(shown, name, reason):
    shown.open(gate(name), name)
    assert reason in shown.texts("#reason")[0]
    presses = "Array.from({length: 60}, () => (it.click(), document.querySelector('#score').textContent))"
    [scores] = shown.each("#learn", presses)
    assert ("✓ All 4 rows are right" in scores) == (name == "nand")
    assert len(set(scores)) > 1


def test_markup_in_names_stays_text_and_the_page_fits_a_phone(shown):
    shown.open(MARKED_UP, replace(read("xor"), inputs=MARKED_UP.inputs), title=MARKUP[0], screen=(340, 700))
    assert shown.texts(".port .name") == MARKUP
    assert shown.browser.title.startswith(MARKUP[0]) and shown.find("h1").text.startswith(MARKUP[0])
    assert shown.texts("img, i") == []
    shown.find("button.bit").click()
    assert shown.texts("output.bit") == ["1"]
    assert shown.run("return document.documentElement.scrollWidth") <= 340


def test_a_trained_network_is_read_at_one_half_and_keeps_the_digits_that_matter(shown):
    network = Mlp((np.array([[11.6], [4.1]]),), (np.array([-5.8]),), ("sigmoid",), ("a", "b"), ("y",))
    shown.open(network, "xor")
    assert shown.texts("#truth .out") == ["0.003", "0.154, not 1", "0.997", "0.9999, not 0"]


def test_a_large_network_has_a_summary_and_takes_words(shown):
    network, number = random_network([70, 40, 4]), 0x2F_0123_4567_89AB_CDEF
    shown.open(network, screen=(340, 700))
    shown.type("input.word", hex(number))
    expected = network([number >> bit & 1 for bit in range(70)]).tolist()
    assert shown.texts("output.bit") == [str(value) for value in reversed(expected)] != ["0"] * 4
    assert "40 hidden, 40 in the widest layer" in shown.texts(".facts td")
    assert shown.run("return document.documentElement.scrollWidth") <= 340


def test_a_word_that_does_not_fit_gets_its_range_and_no_result(shown):
    shown.open(COUNTER_3, "counter:3")
    shown.type("input.word", "30" + Keys.TAB)
    assert shown.texts("#problem") == ["count: Type a whole number from 0 to 7."]
    assert (shown.each("input.word", "it.value"), shown.texts("output.word")) == (["30"], ["?"])
    shown.find('button[aria-label="count, bit 1"]').click()
    assert (shown.texts("#problem"), shown.each(".word", "it.value")) == ([""], ["2", "3"])


def test_the_page_works_in_a_notebooks_frame(shown):
    page = lesson.page(XOR, against="xor")
    shown.show(replace(page, html=page._repr_html_()))
    shown.browser.switch_to.frame(0)
    assert shown.verdict() == "✓ All 4 rows are right"
    shown.browser.switch_to.default_content()


def test_each_kind_of_page_says_what_it_is_and_how_to_read_it():
    pages = lesson.page("xor"), lesson.page("xor", step=True), lesson.page(lesson.train("xor", epochs=1))
    kinds = "exact ReLU network", "step perceptrons", "trained network"
    for page, kind, reading in zip(
        pages, kinds, ["no threshold", "sum is above 0", "read as 1 above 0.5"], strict=True
    ):
        assert f"<title>XOR: {kind}</title>" in page.html
        assert reading in page.html.partition("<header>")[2].partition("</header>")[0]


def test_a_huge_network_is_a_small_page():
    text = write_page(Subject(random_network([700, 700, 700], density=0.5)), "").html
    assert "too large to draw or run" in text
    assert len(text) < 20_000
