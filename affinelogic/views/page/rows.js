// The truth table, and the sentence that says how many rows are right.

const [MAX_WHOLE_TABLE, SHORT_TABLE] = [32, 12]; // a longer table is cut to the rows that matter, and never scrolls

const picked = (values, positions) => positions.map((position) => values[position]);

function addCell(row, text, ...classes) {
  const cell = row.insertCell();
  cell.textContent = text;
  cell.classList.add(...classes.filter(Boolean));
}

/** Each output word of a checked row, with what it should have been if it is wrong. */
function outputsOf({ stages, expected, right }) {
  return data.words.outputs.map(([name, positions]) => {
    const wrong = picked(right, positions).includes(false);
    const [given, due] = [stages.at(-1).values, expected].map((values) =>
      formatBits(picked(values, positions), format),
    );
    return { name, wrong, text: wrong ? `${given}, ${data.source ? "not" : "before"} ${due}` : given };
  });
}

function fillTruthTable(results, current) {
  const isCurrent = ({ row }) => String(row) === String(current);
  let shown = results;
  if (results.length > MAX_WHOLE_TABLE) {
    const [wrong, right] = [true, false].map((broken) =>
      results.filter((it) => it.broken === broken && !isCurrent(it)),
    );
    shown = [...results.filter(isCurrent), ...wrong, ...right].slice(0, SHORT_TABLE);
  }
  one("#shown").textContent = shown === results ? "" : "The row of the switches comes first, and then any wrong rows.";
  const body = one("#truth tbody");
  body.replaceChildren();
  for (const result of shown) {
    const line = body.insertRow();
    line.dataset.row = result.row;
    line.classList.toggle("broken", result.broken);
    line.setAttribute("aria-current", isCurrent(result));
    addCell(line, result.broken ? "✗" : data.source ? "✓" : "", "mark");
    for (const [, positions] of data.words.inputs) addCell(line, formatBits(picked(result.row, positions), String));
    for (const { values } of data.hiddenColumns ? result.stages.slice(1, -1) : []) {
      values.forEach((value, unit) => addCell(line, format(value), "hidden", unit === 0 && "divided"));
    }
    outputsOf(result).forEach(({ text, wrong }, k) =>
      addCell(line, text, "out", k === 0 && "divided", wrong && "wrong"),
    );
  }
}

/** Count the wrong rows and spell one out. Without a source, a row can only be said to have changed. */
function verdictOn(results, current) {
  const broken = results.filter((result) => result.broken);
  const rows = `${results.length.toLocaleString("en")}${data.sampled ? " sampled" : ""} rows`;
  if (!broken.length) {
    if (!data.source) return "There is no function to check against. An edit marks the rows that change.";
    return data.sampled ? `✓ None of ${rows} is wrong; the others were not checked` : `✓ All ${rows} are right`;
  }
  const [singular, plural] = data.source ? ["is wrong", "are wrong"] : ["has changed", "have changed"];
  const example = broken.find(({ row }) => String(row) === String(current)) ?? broken[0];
  const given = data.words.inputs.map(([name, bits]) => `${name} = ${formatBits(picked(example.row, bits), String)}`);
  const { name, text } = outputsOf(example).find(({ wrong }) => wrong);
  const count = `${broken.length.toLocaleString("en")} of ${rows} ${broken.length === 1 ? singular : plural}`;
  return `✗ ${count}: ${given.length ? given.join(", ") : "it"} gives ${name} = ${text}`;
}
