"""Small random Verilog modules, which mix widths, signs, ranges, x, selects, branches, loops, arrays and registers.

They avoid the faults of Icarus 11. It crashes on a moving part of an array's word, and on a function's result as an
index. Against the standard, it takes a select of all the bits of a signed variable as signed, it lets a narrow index
wrap around in an array, and it can match a label wrongly that is wider than the selector of its `case`.
"""

import random
from typing import NamedTuple

BINARY = ["+", "-", "*", "&", "|", "^", "~^", "<<", ">>", "<<<", ">>>", "&&", "||", "<", "<=", ">", ">=", "==", "!="]
UNARY = ["-", "+", "~", "!", "&", "|", "^", "~&", "~|", "~^"]


class Signal(NamedTuple):
    name: str
    left: int
    right: int
    signed: bool
    words: tuple = ()

    @property
    def width(self):
        return abs(self.left - self.right) + 1

    def declared(self, kind):
        words = f" [{self.words[0]}:{self.words[1]}]" if self.words else ""
        return f"{kind} {'signed ' * self.signed}[{self.left}:{self.right}] {self.name}{words}"


class RandomModule:
    """`text` is the module `top`. Its registers never store x, since a network's state can't."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.inputs = [self.signal() for _ in range(4)]
        self.readable, self.functions, self.lines, self.modules = list(self.inputs), [], [], []
        self.with_x = False
        registers = [self.signal() for _ in range(3)] + [self.signal(array=True)]
        for register in registers:
            self.lines.append(f"{register.declared('reg')}; initial begin {self.filled(register)} end")
        self.readable += registers
        self.add_function()
        self.add_logic(2)
        self.add_clocked(registers[:2], asynchronous=self.chance(0.5))
        self.add_clocked(registers[2:], asynchronous=False)
        self.with_x = True
        self.add_logic(5)
        shown = [word for signal in self.readable[len(self.inputs) :] for word in self.words_of(signal)]
        ports = [signal.declared("input") for signal in self.inputs]
        ports += [f"output [{signal.width + 1}:0] y{index}" for index, signal in enumerate(shown)]
        self.lines += [f"assign y{index} = {signal.name};" for index, signal in enumerate(shown)]
        body = "\n".join(self.lines)
        self.text = "\n".join(
            [*self.modules, f"module top(input clk, r0, r1, {', '.join(ports)});\n{body}\nendmodule\n"]
        )

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def bounds(self, size, low):
        return (low + size - 1, low)[:: self.pick(1, 1, -1)]

    def signal(self, array=False):
        bits = self.bounds(self.pick(1, 2, 3, 4, 5, 8), self.pick(0, 0, 0, 1, 3, -2))
        words = self.bounds(self.pick(2, 3, 4), self.pick(0, 0, 1, 3, -2)) if array else ()
        return Signal(self.name(), *bits, self.chance(0.4), words)

    def words_of(self, signal):
        indices = range(min(signal.words), max(signal.words) + 1) if signal.words else ()
        return [signal._replace(name=f"{signal.name}[{index}]", words=()) for index in indices] or [signal]

    def filled(self, signal, assignment="="):
        return " ".join(f"{word.name} {assignment} {self.constant()};" for word in self.words_of(signal))

    def constant(self, digits="01", width=None):
        width = width or self.pick(1, 2, 3, 4, 6)
        return f"{width}'{self.pick('b', 'b', 'sb')}{''.join(self.random.choices(digits, k=width))}"

    def index(self):
        """A narrow expression, so that it is often in range."""
        narrow = [signal.name for signal in self.readable if signal.width <= 3 and not signal.words]
        return self.pick(*narrow, f"{{r0, ^{self.expression(0)}}}", f"$signed({{r1, |{self.expression(0)}}})")

    def selected(self, signal, anywhere):
        """A variable, or a part of it. Only if `anywhere` may the part lie outside it."""
        name = signal.name
        if signal.words:
            name += f"[{self.index() + ' + 0' if anywhere else self.random.randint(*sorted(signal.words))}]"
        first, second = sorted(self.random.randint(*sorted(signal[1:3])) for _ in range(2))
        fixed = [f"[{first}]", f"[{second}:{first}]" if signal.left >= signal.right else f"[{first}:{second}]"]
        if anywhere and not signal.words and self.chance(0.3):
            width = self.random.randint(1, min(3, signal.width))
            return f"{name}[{self.index()}{self.pick('', f' +: {width}', f' -: {width}')}]"
        return name + self.pick("", "", "", *fixed * (second - first + 1 < signal.width or not signal.signed))

    def expression(self, depth=3):
        if depth == 0 or self.chance(0.15):
            if self.chance(0.8):
                return self.selected(self.pick(*self.readable), self.with_x and depth > 0)
            return self.constant("01" * 3 + "x" * self.with_x)
        a, b, c = (self.expression(depth - 1) for _ in range(3))
        operator = self.pick(*BINARY, *["/", "%", "===", "!=="] * self.with_x)
        return self.pick(
            *[f"({a} {operator} {b})"] * 6,
            f"({a} {self.pick('+', '-', '*', '<', '==')} {self.pick(1, 2, 5, -1, -3)})",
            f"({self.pick(*UNARY)}{a})",
            f"({a} ? {b} : {c})",
            f"{self.pick('$signed', '$unsigned')}({a})",
            self.pick(f"{{{self.operand()}, {self.operand()}}}", f"{{2{{{self.operand()}}}}}"),
            *[f"{function}({a}, {b})" for function in self.functions],
        )

    def operand(self):
        return self.selected(self.pick(*self.readable), self.with_x)

    def statement(self, targets, assignment, depth=3, block=None):
        def inner():
            return self.statement(targets, assignment, depth - 1, block)

        kind = self.pick("assign", "if", "if", "case", "case", "loop", "block", "leave") if depth else "assign"
        if kind == "if":
            return f"begin if ({self.expression(2)}) {inner()} {f'else {inner()}' * self.chance(0.6)} end"
        if kind == "case":
            keyword, digits = self.pick(("case", "01"), ("case", "0101x"), ("casez", "01?"), ("casex", "0101xz"))
            width = self.pick(2, 2, 3, None)
            labels = [[self.constant(digits, width) for _ in range(self.pick(1, 1, 2))] for _ in range(self.pick(2, 4))]
            items = [f"{', '.join(group) if self.chance(0.9) else self.operand()}: {inner()}" for group in labels]
            items += [f"default: {inner()}"] * self.chance(0.5)
            pragma = self.pick("", "", "(* full_case, parallel_case *) ")
            selector = self.pick(self.index(), self.expression(1)) + " | 6'sb0"
            return f"{pragma}{keyword} ({selector}) {' '.join(items)} endcase"
        if kind == "loop":
            counter, label = Signal(self.name(), 31, 0, True), self.name()
            self.readable.append(counter)
            body = self.statement(targets, assignment, depth - 1, label)
            self.readable.pop()
            loop = f"for ({counter.name} = 0; {counter.name} < 3; {counter.name} = {counter.name} + 1)"
            return f"begin : {label} integer {counter.name}; {loop} {body} end"
        if kind == "leave" and block:
            return f"begin {inner()} if ({self.expression(1)}) disable {block}; {inner()} end"
        if kind == "block":
            return f"begin {inner()} {inner()} end"
        if self.chance(0.25):
            total = self.selected(self.pick(*targets), False)
            return f"{total} {assignment} {total} {self.pick('+', '-')} {self.expression(1)};"
        return f"{self.selected(self.pick(*targets), True)} {assignment} {self.expression(2)};"

    def add_function(self):
        result, a, b, local = (self.signal() for _ in range(4))
        outer, self.readable = self.readable, [a, b]
        start = self.expression(2)
        self.readable.append(local)
        body = self.statement([local], "=", 1).replace("r0", "1'b0").replace("r1", "1'b1")
        header = f"{result.declared('function')}({a.declared('input')}, {b.declared('input')});"
        body = f"{local.name} = {start}; {body} {result.name} = {local.name};"
        self.lines.append(f"{header} {local.declared('reg')}; begin {body} end endfunction")
        self.readable = outer
        self.functions.append(result.name)

    def add_logic(self, count):
        for _ in range(count):
            kind, signal = self.pick("assign", "assign", "block", "block", "instance"), self.signal()
            if kind == "assign":
                self.lines.append(f"{signal.declared('wire')} = {self.expression()};")
            elif kind == "instance":
                module, a, y = self.name(), self.signal(), self.signal()
                ports = f"{a.declared('input')}, {y.declared('output')}"
                self.modules.append(f"module {module}({ports}); assign {y.name} = ~{a.name}; endmodule")
                given = self.pick(*(other.name for other in self.readable if not other.words))
                self.lines.append(f"{signal.declared('wire')}; {module} {self.name()}({given}, {signal.name});")
            else:
                start = f"{signal.name} = {self.expression(1)} ^ r0;"
                self.readable.append(signal)
                self.lines.append(
                    f"{signal.declared('reg')}; always @* begin {start} {self.statement([signal], '=')} end"
                )
                self.readable.pop()
            self.readable.append(signal)

    def add_clocked(self, registers, asynchronous):
        temporary = self.signal()
        start = f"{temporary.name} = {self.expression(2)};"
        self.readable.append(temporary)
        statements = [self.statement([temporary], "=", 1), *(self.statement(registers, "<=") for _ in range(2))]
        self.readable.pop()
        body, events = f"begin {start} {' '.join(statements)} end", ["posedge clk"]
        for control in ["r0", "r1"][: self.pick(1, 2) * asynchronous]:
            events.append(f"posedge {control}")
            forced = [self.filled(register, "<=") for register in registers if self.chance(0.8)]
            body = f"if ({control}) begin {' '.join(forced)} end else {body}"
        self.random.shuffle(events)
        self.lines.append(f"{temporary.declared('reg')}; always @({' or '.join(events)}) {body}")


_SUMS = ["{x} + {y}", "{x} - {y}", "{x} * {k}", "{k} - {x}", "-{x}", "{x} + {y} - {z}", "{x} + {y} >> {s}", "~{x}"]
_TESTS = ["{x} < {y}", "{x} >= {y}", "{x} > {k}", "{x} <= {k}", "{x} == {k}", "{x} != {y}", "{x} + {y} > {z}", "v0[1]"]
_STEPS = [
    *["@ = {sum};"] * 5,
    *["@ = {test};", "@ = {x} / {d};", "@ = {x} % {d};", "@ = {x} >>> {s};", "@ = {x} / {d} > {y};"],
    *["@ = {x} % {d} == {s};", "@ = ({x} % {d} + {y}) % {d};", "@ = {x} < 0 ? -{x} : {x};"],
    *["@ = {x} < {y} ? {x} : {y};", "@ = {x} >= {y} ? {x} : {y};", "@ = {x} > {y} ? {x} - {y} : {y} - {x};"],
    *["@ = {x} > {k} ? {k} : {x};", "@ = {x} < 0 ? 0 : {x} > {d} ? {d} : {x};", "@ = {x} >= {d} ? {x} - {d} : {x};"],
    *["@ = {x}; if ({y} > @) @ = {y}; if ({z} >= @) @ = {z};", "@ = {x}; if (@ > {y}) @ = {y}; if (@ > {k}) @ = {k};"],
    *["@ = {x}; if ({test}) @ = @ + {y};", "@ = {x}; if ({test}) @ = @ + 1; else if ({z} > {k}) @ = @ - {y};"],
    *["@ = {z}; if ({x} > {y}) @ = @ + {x} - {y}; else @ = @ + {y} - {x};", "@ = {test} ? {sum} : {k};"],
    *["@ = {sum}; if ({top}) @ = -@;", "@ = {sum}; if ({top}) @ = 0;", "@ = {x} & {x} - 1;"],
    *["@ = {x} + {y}; if ({y} > @) @ = {y};", "@ = {x} + {k}; if (@ > {y}) @ = {y};", "@ = ({x} & {y}) + ({x} | {y});"],
    *["@ = {x} < {y} ? {x} : {y}; if ({z} > @) @ = {z} < ({x} < {y} ? {y} : {x}) ? {z} : {x} < {y} ? {y} : {x};"],
    *["@ = {x}; case (v0[1:0]) 0: @ = @ + {y}; 2: @ = @ - {k}; 3: @ = @ + 1; endcase"],
    *["@ = {x} % {d}; @ = {{@, v1[0]}}; if (@ >= {d}) @ = @ - {d};"],
    *["@ = v1[0] ? {x} + 1 : 0; if (v2[1]) @ = @ + {y}; else @ = {s};", "@ = v2[0] ? {k} : {x} - {y};"],
]


def random_arithmetic(seed):
    """Write a module `top` of sums, maxima, clamps and quotients, whose words of any width and sign wrap around."""
    rng, size = random.Random(seed), random.Random(seed).choice([3, 4, 6, 9, 13])
    names, ports, lines = ["v0", "v1", "v2"], [], []
    ports += [f"input {rng.choice(['', '', 'signed '])}[{size - 1}:0] {name}" for name in names]
    for at in range(3, rng.randint(6, 14)):
        x, y, z = (names[-1 - int(rng.expovariate(rate)) % len(names)] for rate in (1, 0.3, 0.2))
        name, width = f"v{at}", rng.choice([size - 1, size, size + 1, size + 2, size + 5, 32])
        k, d = rng.randint(-(1 << size - 2), 1 << size), rng.randint(1, 1 << size - 1)
        k = rng.choice([f"({k})", f"{size + 1}'d{abs(k)}"])
        fields = {"x": x, "y": y, "z": z, "k": k, "d": d, "s": rng.randint(0, 3), "top": f"@[{width - 1}]"}
        fields |= {"sum": rng.choice(_SUMS).format(**fields), "test": rng.choice(_TESTS).format(**fields)}
        step = rng.choice(_STEPS).format(**fields).replace("@", name)
        lines.append(f"reg {rng.choice(['', 'signed '])}[{width - 1}:0] {name}; always @* begin {step} end")
        names.append(name)
    for name in [name for name in names[3:-1] if rng.random() < 0.25] + names[-1:]:
        ports.append(f"output [{rng.choice([0, size, size + 6])}:0] y{name}")
        lines.append(f"assign y{name} = {name};")
    return "\n".join([f"module top({', '.join(ports)});", *lines, "endmodule\n"])
