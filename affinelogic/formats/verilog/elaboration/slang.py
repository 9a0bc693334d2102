"""Parsing and elaborating with slang: the files, the choice of the top module, and slang's messages."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pyslang import Bag, DiagnosticEngine, Diags, DiagSubsystem, SourceManager, TimeScale
from pyslang.ast import Compilation, CompilationFlags, CompilationOptions, SymbolKind
from pyslang.parsing import PreprocessorOptions
from pyslang.syntax import SyntaxKind, SyntaxTree

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import check_limit, quoted
from affinelogic.formats.netlists.netlist import Place
from affinelogic.formats.verilog.elaboration.request import Request
from affinelogic.wording import listing

MAX_WARNINGS = 8  # more would push the result off the screen
MAX_CANDIDATES = 24  # the modules that one message lists

_LENIENCE = (
    CompilationFlags.AllowUseBeforeDeclare
    | CompilationFlags.AllowMergingAnsiPorts
    | CompilationFlags.AllowHierarchicalConst
    | CompilationFlags.RelaxEnumConversions
    | CompilationFlags.RelaxStringConversions
)
"""The standard forbids these, but common tools accept them, and their meaning is plain."""
_ERRORS = (
    Diags.DuplicateDefinition,
    Diags.Redefinition,
    Diags.RedefinitionDifferentType,
    Diags.RangeSelectReversed,
    Diags.UnknownSystemName,
)
"""slang only warns of these, and then picks one of two definitions, or drops the code."""
_WARNINGS = (
    Diags.IndexOOB,
    Diags.RangeOOB,
    Diags.PortWidthExpand,
    Diags.PortWidthTruncate,
    Diags.VectorLiteralOverflow,
)
"""These tell of a likely mistake. slang's other warnings are about style."""

_OLDER = '`begin_keywords "1364-2005" {}\n`end_keywords'


class Elaboration:
    """The top module of some files, with its parameters and generate blocks worked out."""

    def __init__(self, request: Request) -> None:
        self.request, parameters = request, request.parameters
        self.first = next(iter(request.paths.values()))
        self.notes: list[str] = []
        tree = self._parse()
        options = CompilationOptions()
        options.flags = _LENIENCE
        options.defaultTimeScale = TimeScale.fromString("1ns/1ns")  # otherwise every file needs one if any has one
        self._top_name = self._top_module(tree, request.top)  # slang keeps only a pointer to this text
        options.topModules = {self._top_name}
        options.paramOverrides = [f"{name}={_literal(setting)}" for name, setting in parameters.items()]
        self._compilation = Compilation(Bag([options]))
        self._compilation.addSyntaxTree(tree)
        diagnostics = list(self._compilation.getAllDiagnostics())
        self._raise_first(diagnostics)
        self.top: Any = self._compilation.getRoot().topInstances[0]
        self._check_parameters(parameters)
        warnings = {str(self._message(item)): None for item in diagnostics if item.code in _WARNINGS}
        self.notes += [f"Warning: {warning}." for warning in list(warnings)[:MAX_WARNINGS]]

    def place(self, node: Any) -> Place:
        """Return the file and line of a symbol, a statement, an expression or a diagnostic."""
        location = node.location if hasattr(node, "location") else node.sourceRange.start
        location = self._manager.getFullyExpandedLoc(location)
        if not self._manager.isFileLoc(location) or not (line := self._manager.getLineNumber(location)):
            return self.first, None
        file = os.path.realpath(self._manager.getFullPath(location.buffer))
        if not file.endswith(">"):
            return self.request.paths.get(file, file), line
        return "an option -G or -D", None  # slang calls their text <api> or <unnamed_buffer1>

    def error(self, cause: str, node: Any) -> AffineLogicError:
        return AffineLogicError(cause, *self.place(node))

    def check_limit(self, count: int, limit: int, what: str, node: Any) -> None:
        if count > limit:  # finding the place takes time
            check_limit(count, limit, what, *self.place(node))

    def valid(self, code: Any, symbol: Any) -> Any:
        """Return a statement or an expression of a symbol, unless slang has dropped it with a mere warning."""
        if code.bad:
            raise self.error("this is not valid Verilog", symbol)
        return code

    def _parse(self) -> SyntaxTree:
        """Read every file as SystemVerilog. If that fails on a `.v` file, it may use a newer keyword as a name."""
        request, options = self.request, PreprocessorOptions()
        options.predefines = [f"{name}={1 if text is None else text}" for name, text in request.defines.items()]
        options.additionalIncludePaths = request.include_dirs
        failures: dict[Path | str, tuple[int, AffineLogicError]] = {}
        while True:
            self._manager = SourceManager()
            forms = {file: _OLDER if path in failures else "{}" for file, path in request.paths.items()}
            buffers = [self._manager.assignText(file, forms[file].format(text)) for file, text in request.texts.items()]
            for file, text in request.included.items():
                self._manager.assignText(file, text)
            tree = SyntaxTree.fromBuffers(buffers, self._manager, Bag([options]))
            if (first := next((item for item in tree.diagnostics if item.isError()), None)) is None:
                for directive in tree.getIncludeDirectives():
                    request.note_included(os.path.realpath(self._manager.getFullPath(directive.buffer.id)))
                return tree
            path, line = self.place(first)
            unclosed = first.code == Diags.DirectiveInsideDesignElement
            if path in failures and (failures[path][0] >= (line or 0) or unclosed):
                raise failures[path][1]  # the reading that got further has the real cause
            if path in failures or Path(path).suffix.lower() not in (".v", ".vh"):
                raise self._message(first)
            failures[path] = line or 0, self._message(first)

    def _top_module(self, tree: Any, top: str | None) -> str:
        """A module with no outputs is a test bench or a monitor. It is no candidate, and what it uses still is one."""
        members = tree.root.members
        modules = {node.header.name.valueText: node for node in members if node.kind == SyntaxKind.ModuleDeclaration}
        if top is not None and top not in modules:
            raise AffineLogicError(f"there is no module {quoted(top)}; there are {_listing(modules)}", self.first)
        if not modules:
            raise AffineLogicError("found no module", self.first, 1)
        if top or len(modules) == 1:
            return top or next(iter(modules))
        uses = {name: _used_modules(node) - {name} for name, node in modules.items()}
        used = set().union(*uses.values())
        benches = {name for name, node in modules.items() if name not in used and not _has_outputs(node)}
        inner = set().union(*(uses[name] for name in modules.keys() - benches)) & modules.keys()
        outer = [name for name in modules if name not in inner | benches and _has_outputs(modules[name])]
        if len(outer) == 1:
            self.notes += [f"Left out as a test bench, since it has no outputs: {_listing(benches)}."] * bool(benches)
            return outer[0]
        cause = f"any of {_listing(outer or modules)} could be the top module"
        others = f", or one that they use: {_listing(inner)}" if outer and inner else ""
        raise AffineLogicError(f"{cause}{others}; choose with --top", self.first)

    def _check_parameters(self, parameters: Mapping[str, int | str]) -> None:
        symbols = self.top.body.parameters
        names = [symbol.name for symbol in symbols if symbol.kind == SymbolKind.Parameter and not symbol.isLocalParam]
        for name in parameters:
            if name not in names:
                cause = f"the module {self.top.name!r} has no parameter {name!r} to set; it has {listing(names)}"
                raise self.error(cause, self.top.definition)

    def _raise_first(self, diagnostics: Sequence[Any]) -> None:
        for item in diagnostics:
            if item.isError() or item.code in _ERRORS:
                raise self._message(item)

    def _message(self, diagnostic: Any) -> AffineLogicError:
        text = DiagnosticEngine(self._manager).formatMessage(diagnostic)
        if diagnostic.code.getSubsystem() in (DiagSubsystem.Lexer, DiagSubsystem.Parser, DiagSubsystem.General):
            text = f"syntax error: {text}"
        elif diagnostic.code == Diags.CouldNotOpenIncludeFile:
            text = f"can't include {text}; name its folder with -I"
        elif diagnostic.code == Diags.UnknownDirective:
            text += "; a macro can be defined with -D"
        elif diagnostic.code == Diags.InvalidTopModule:
            text += "; give each of its parameters a default, or a value with -G"
        return self.error(text, diagnostic)


def _literal(setting: int | str) -> str:
    """Write a parameter's value in Verilog. A plain number has only 32 bits, so a larger one gets a size."""
    if isinstance(setting, str) and not re.fullmatch(r"-?[0-9]{1,4000}", setting):
        return setting
    number = int(setting)
    return str(number) if abs(number) < 1 << 31 else f"{'-' * (number < 0)}{number.bit_length() + 1}'sh{abs(number):x}"


def _listing(modules: Any) -> str:
    return listing(sorted(modules), MAX_CANDIDATES)


def _used_modules(module: Any) -> set[str]:
    """Instances count wherever they stand, also in a generate branch that is not taken."""
    names: set[str] = set()
    module.visit(lookup_table={SyntaxKind.HierarchyInstantiation: lambda node: names.add(node.type.valueText)})
    return names


def _has_outputs(module: Any) -> bool:
    ports = module.header.ports
    if ports is None:
        return False
    headers: list[Any] = [getattr(node, "header", None) for node in (*getattr(ports, "ports", ()), *module.members)]
    return any(header.direction.valueText in ("output", "inout") for header in headers if hasattr(header, "direction"))
