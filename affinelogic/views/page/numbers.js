// Numbers as people type them and read them.

const MAX_DIGITS = 9; // on either side of the point, so that a typed weight is far coarser than rounding errors

/** The number in a text such as 2, −0.7, 0,5 or 1/3. Throws a message for the user if there is none. */
function parseWeight(typed) {
  const text = typed.normalize("NFKC").replace(/[−–]/g, "-").replace("⁄", "/").trim();
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new RangeError(
      `${text} could mean ${text.replace(",", "")} or ${text.replace(",", ".")}. Type one of those.`,
    );
  }
  const [, sign, top, bottom = "1"] = text.match(/^([+-]?)\s*(\d+[.,]?\d*|[.,]\d+)(?:\s*\/\s*(\d+))?$/) ?? [];
  if (!top || Number(bottom) === 0) throw new RangeError("Type a number such as 2, −0.7 or 1/3.");
  if (new RegExp(`\\d{${MAX_DIGITS + 1}}`).test(text))
    throw new RangeError(`Type at most ${MAX_DIGITS} digits in a row.`);
  return Number(sign + top.replace(",", ".")) / Number(bottom);
}

/** The bits of a decimal, 0x or 0b number, least significant first. Throws a message if it does not fit. */
function parseWord(typed, count) {
  const text = typed.normalize("NFKC").trim();
  if (!/^(\d+|0x[\da-f]+|0b[01]+)$/i.test(text) || BigInt(text) >> BigInt(count)) {
    const most = count > 64 ? `2^${count} − 1` : (1n << BigInt(count)) - 1n;
    throw new RangeError(`Type a whole number from 0 to ${most}.`);
  }
  return [...BigInt(text).toString(2).padStart(count, "0")].reverse().map(Number);
}

/** A number to `places` decimals, or to as many more, up to `most`, as show that it is not 0, 0.5 or 1. */
function formatNumber(value, places, most) {
  if (Number.isNaN(value)) return "?";
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toPrecision(3).replace("-", "−");
  for (; places <= most; places++) {
    const text = value.toFixed(places);
    const whole = Math.abs(text - value) < 1e-14; // no digit was lost, so zeros at the end say nothing
    if (whole || text % 0.5) return (whole ? text.replace(/\.?0+$/, "") : text).replace("-", "−");
  }
  return `≈${Math.round(2 * value) / 2}`.replace("-", "−");
}

const isBit = (value) => value === 0 || value === 1;

/** A word's values with the highest bit first, as on the switches. A don't-care is null. */
function formatBits(values, format) {
  const texts = values.map((value) => (value === null ? "×" : format(value))).reverse();
  return texts.join(texts.every((text) => /^[01×]$/.test(text)) ? "" : " ");
}

/** The number that some bits spell, least significant first. */
function formatWord(bits) {
  if (!bits.every(isBit)) return bits.some(Number.isNaN) ? "?" : "not bits";
  const word = BigInt(`0b${formatBits(bits, String)}`);
  return bits.length > 64 ? `0x${word.toString(16)}` : String(word);
}
