"""A report as a whole LaTeX document, for pdfLaTeX or LuaLaTeX with the standard packages.

It compiles whatever the ports are called: a character for which there is no font is printed as its code point.
"""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from affinelogic.files import write_text
from affinelogic.network.network import Network
from affinelogic.views.renderers import document as doc
from affinelogic.views.reports.network import page

PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.2cm]{geometry}
\usepackage{amsmath,array,graphicx,iftex}
% \glyph{code point}{character} and \japanese{code points}{text} fall back on the code points where a font is missing.
\newcommand\glyph[2]{[#1]}
\newcommand\japanese[2]{[#1]}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
  \renewcommand\glyph[2]{\ifcsname u8:\detokenize{#2}\endcsname#2\else[#1]\fi}
  \newcommand\mincho[2]{\begin{CJK}{UTF8}{min}#2\end{CJK}}
  \IfFileExists{c70min.fd}{\usepackage{CJKutf8}\let\japanese\mincho}{}
\else
  \usepackage{fontspec}
  \IfFontExistsTF{Noto Serif CJK JP}{\newfontfamily\wide{Noto Serif CJK JP}}{%
    \IfFontExistsTF{HaranoAjiMincho-Regular.otf}{\newfontfamily\wide{HaranoAjiMincho-Regular.otf}}{\let\wide\relax}}
  \def\glyph#1#2{{\iffontchar\font`#2\else\wide\fi\iffontchar\font`#2#2\else[#1]\fi}}
  \def\japanese#1#2{{\wide\iffontchar\font"3042 #2\else[#1]\fi}}
\fi
% \fit centres its content, and shrinks it if it is wider than the page.
\newsavebox\fitted
\newcommand\fit[1]{\begin{center}\sbox\fitted{#1}%
  \ifdim\wd\fitted>\linewidth\resizebox{\linewidth}{!}{\usebox\fitted}\else\usebox\fitted\fi\end{center}}
% \labelled{title}{rows} is a matrix with a label on each row and column.
\newcommand\labelled[2]{\begin{tabular}[t]{c}#1\\[1ex]\baselineskip=1.3em$\bordermatrix{#2}$\end{tabular}}
\setlength\parindent{0pt}
\setlength\parskip{1ex}
\sloppy
"""

TEXT_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ or \item they would be read as arguments
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "\u00a0": "~",
}
MATH_SIGNS = {
    **dict(zip("·×≤≥≠→↔⇒", ["cdot", "times", "le", "ge", "ne", "to", "leftrightarrow", "Rightarrow"], strict=True)),
    **dict(zip("¬∧∨⊕±∞λ", ["neg", "wedge", "vee", "oplus", "pm", "infty", "lambda"], strict=True)),
    **{letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"},
    **{letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"},
}
WIDEST_BOX = 1200
"""In letters. TeX can't measure a box of more than 5.7 m, so the names in one row share this much room."""
LINES_A_PAGE = 36  # a tabular can't break across pages, so a longer one is split
SHORT_NAME = re.compile(r"([A-Za-z])([0-9]{1,9})?('?)")


def write(network: Network, path: Path) -> None:
    write_text(path, render(page(network, path.stem)))


def render(blocks: Iterable[doc.Block]) -> str:
    body = "\n\n".join(map(_block, blocks))
    return f"{PREAMBLE}\n\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def escape(text: object) -> str:
    parts = []
    for japanese, group in groupby(doc.printable(text), _is_japanese):
        run = "".join(group)
        parts.append(f"\\japanese{{{_code_points(run)}}}{{{run}}}" if japanese else "".join(map(_character, run)))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", "".join(parts))  # no ligatures


def _is_japanese(char: str) -> bool:
    return unicodedata.east_asian_width(char) in "WF" and len(char.encode("shift_jis", "ignore")) == 2


def _code_points(text: str) -> str:
    return " ".join(f"U+{ord(char):04X}" for char in text)


def _character(char: str) -> str:
    if char in MATH_SIGNS:
        return f"$\\{MATH_SIGNS[char]}$"
    return TEXT_SIGNS.get(char, char if char.isascii() else f"\\glyph{{{_code_points(char)}}}{{{char}}}")


def _block(block: doc.Block) -> str:
    match block:
        case doc.Title(text, subtitle):
            return f"\\clearpage\n{{\\LARGE\\bfseries {escape(text)}\\par}}\n{escape(subtitle)}"
        case doc.Heading(text):
            return f"\\subsection*{{{escape(text)}}}"
        case doc.Paragraph(text):
            return escape(text)
        case doc.Bullets(items):
            return _environment("itemize", [f"\\item {escape(item)}" for item in items])
        case doc.Facts():
            return _environment(
                "description",
                [
                    f"\\item[{{{escape(label)}}}] {escape(text)}" if label else escape(text)
                    for label, text, _ in block.facts
                ],
            )
        case doc.Formulas():
            return _formulas(block)
        case doc.Matrices(matrices):
            labelled = [_labelled(matrix) for matrix in matrices]
            together = sum(len(matrix.columns) + 3 for matrix in matrices) <= 16
            return "\n".join(f"\\fit{{{row}}}" for row in (["\\qquad\n".join(labelled)] if together else labelled))
        case doc.Equation():
            return f"\\fit{{$\\displaystyle\n{equation(block)}$}}"
        case doc.Table():
            return _table(block)


def _environment(name: str, lines: Iterable[str], argument: str = "") -> str:
    return "\n".join([f"\\begin{{{name}}}{argument and f'{{{argument}}}'}", *lines, f"\\end{{{name}}}"])


def _paged(columns: str, rows: list[str], header: str = "", room: int = LINES_A_PAGE) -> str:
    """A tabular, in pieces that each fit a page."""
    pieces = (rows[start : start + room] for start in range(0, max(len(rows), 1), room))
    return "\n".join(
        f"\\fit{{{_environment('tabular', [header] * bool(header) + piece, columns)}}}" for piece in pieces
    )


def _shortened(name: str, columns: int) -> str:
    """A name that fits one of so many columns even if it is printed as code points. Its end tells bits apart."""
    name = doc.printable(name)
    room = WIDEST_BOX // (columns + 2) // (1 if name.isascii() else 5)
    return name if len(name) <= room else f"{name[: room // 2]}...{name[len(name) - room // 2 :]}"


def _variable(name: str, columns: int = 8) -> str:
    """A name in mathematics: one like h1 gets a subscript, and a longer one stays text."""
    if name == "1":
        return name
    if match := SHORT_NAME.fullmatch(name):
        return match[1] + (f"_{{{match[2]}}}" if match[2] else "") + match[3]
    return f"\\text{{{escape(_shortened(name, columns))}}}"


def _math(part: doc.Variable | str) -> str:
    if isinstance(part, doc.Variable):
        return f"{{{_variable(str(part))}}}"
    text = re.sub(r"[a-z]+", r"\\operatorname{\g<0>}", part).replace("*", r"\,")
    return "".join(f"\\{MATH_SIGNS[char]} " if char in MATH_SIGNS else char for char in text)


def _formulas(block: doc.Formulas) -> str:
    """Formulas with remarks are aligned in a table. Others are paragraphs, so that a long one can break."""
    lines = [f"${''.join(map(_math, line))}$" for line in block.lines]
    if not block.remarks:
        return _environment("center", [f"{line}\\par" for line in lines])
    rows = [f"{line} & {_cell(remark, 1)} \\\\" for line, remark in zip(lines, block.remarks, strict=True)]
    return _paged(r"r@{\qquad}l", rows)


def _labelled(matrix: doc.Matrix) -> str:
    signed = [any(str(value).startswith("-") for value in column) for column in zip(*matrix.entries, strict=True)]

    def line(label: str, cells: Iterable[str]) -> str:
        aligned = (
            r"\phantom{-}" + cell if sign and not cell.startswith("-") else cell
            for cell, sign in zip(cells, signed, strict=True)
        )
        return " & ".join([label, *aligned]) + r" \cr"

    left, top = ([_variable(name, max(len(signed), 16)) for name in names] for names in (matrix.rows, matrix.columns))
    rows = [line(label, map(str, row)) for label, row in zip(left, matrix.entries, strict=True)]
    body = "\n".join([line("", top), *rows])
    title = f"${_variable(matrix.name)}$" + (matrix.caption and f", {escape(matrix.caption)}")
    return f"\\labelled{{{title}}}{{\n{body}}}"


def _array(matrix: doc.Matrix) -> str:
    rows = r" \\ ".join(" & ".join(map(str, row)) for row in matrix.entries)
    return f"\\left(\\begin{{array}}{{{'r' * len(matrix.entries[0])}}} {rows} \\end{{array}}\\right)"


def equation(block: doc.Equation) -> str:
    """Mathematics that MathJax reads too. It holds no labels, so none of a user's text."""
    parts = []
    for part in block.parts:
        if isinstance(part, doc.Matrix):
            parts.append(f"\\underbrace{{{_array(part)}}}_{{{_variable(part.name)}}}")
        else:
            parts.append(_math(part).strip() if len(part) == 1 else f"\\xrightarrow{{\\mathrm{{{part}}}}}")
    return "\n".join(parts)


def _table(table: doc.Table) -> str:
    columns = "".join("|" * (c in table.dividers) + "lr"[numeric] for c, numeric in enumerate(table.numeric))
    height = max((_height(cell) for row in table.rows for cell in row), default=1)
    end = r" \\ \hline" if height > 1 else r" \\"
    header, *rows = (" & ".join(_cell(cell, len(row)) for cell in row) for row in [table.header, *table.rows])
    return _paged(columns, [row + end for row in rows], header + r" \\ \hline", max(LINES_A_PAGE // height, 1))


def _height(cell: doc.TableCell) -> int:
    return (
        len(cell.entries) if isinstance(cell, doc.Matrix) else len(cell.lines) if isinstance(cell, doc.CodeLines) else 1
    )


def _cell(cell: doc.TableCell, columns: int) -> str:
    match cell:
        case doc.Matrix():
            return f"${_array(cell)}$"
        case doc.CodeLines(lines):
            return _environment(
                "tabular", [f"\\texttt{{{escape(_shortened(line, columns))}}} \\\\" for line in lines], "@{}l@{}"
            )
    text = str(cell)
    if re.fullmatch(r"-?[0-9./]{1,20}", text):
        return f"${text}$"
    return f"${_variable(text)}$" if SHORT_NAME.fullmatch(text) else escape(_shortened(text, columns))
