// One perceptron on two inputs, with sliders and the perceptron learning rule, to try against the source.

const RATE = 0.5;
const CORNERS = [
  [0, 0],
  [0, 1],
  [1, 0],
  [1, 1],
];
const sliders = all("#perceptron input");
const tried = Number(one("#perceptron")?.dataset.output);
let [updates, lastTaught] = [0, -1];

/** Draw the perceptron as the sliders set it, and return its four rows. */
function showPerceptron(remark = "") {
  const weights = sliders.map((slider) => slider.valueAsNumber);
  const layers = [{ activation: "step", width: 1, rows: [0, 1, 2], columns: [0, 0, 0], weights }];
  const results = CORNERS.map((row) => {
    const wanted = expectedOf(row)[tried];
    return { row, expected: [wanted], right: [wanted === null || wanted === trace(layers, row)[1].values[0]] };
  });
  sliders.forEach((slider) => (slider.nextElementSibling.value = formatNumber(slider.valueAsNumber, 1, 1)));
  drawSquare(one("#perceptron svg"), layers, results, 0, [data.names.at(-1)[tried]]);
  const right = results.filter((result) => result.right[0]).length;
  one("#score").textContent =
    right === 4 ? "✓ All 4 rows are right" : `✗ ${right} of 4 rows ${right === 1 ? "is" : "are"} right`;
  one("#score").dataset.tone = right === 4 ? "good" : "bad";
  one("#update").textContent = remark;
  one("#learn").disabled = right === 4;
  return results;
}

on("#perceptron input", "input", () => {
  updates = 0;
  showPerceptron();
});

// The rule takes the rows in turn. It adds a wrong row to the weights if it should give 1, and else subtracts it.
on("#learn", "click", () => {
  const results = showPerceptron();
  lastTaught = [1, 2, 3, 4].map((ahead) => (lastTaught + ahead) % 4).find((index) => !results[index].right[0]);
  const { row, expected } = results[lastTaught];
  [...row, 1].forEach((bit, index) => (sliders[index].valueAsNumber += RATE * bit * (expected[0] ? 1 : -1)));
  const bits = data.order.map((position) => row[position]).join("");
  showPerceptron(`Update ${++updates} ${expected[0] ? "raised" : "lowered"} the sum for the row ${bits}.`);
});

if (sliders.length) showPerceptron();
