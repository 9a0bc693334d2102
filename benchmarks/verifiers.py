"""Run real verifiers on a folder from `affinelogic suite`, and compare their answers with the true ones.

    python benchmarks/verifiers.py FOLDER intervals omlt marabou --seconds 10

This reads only the ONNX and VNN-LIB 1.0 files, and imports nothing from affinelogic. `omlt` needs the packages omlt and
highspy, and `marabou` needs maraboupy. Each runs in a process of its own, which is killed when its CPU time is up.
"""

import argparse
import csv
import re
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

TOLERANCE = 1e-4  # that of VNN-COMP


def boxes(path):
    """Return the lower and upper bounds on the inputs, and those on the outputs."""
    text = Path(path).read_text()
    bounds = {letter: np.tile([[-np.inf], [np.inf]], text.count(f"(declare-const {letter}_")) for letter in "XY"}
    for relation, letter, index, value in re.findall(
        r"^\(assert \(([<>])= ([XY])_(\d+) (\S+)\)\)$", text, re.MULTILINE
    ):
        bounds[letter][int(relation == "<"), int(index)] = float(value)
    return bounds["X"], bounds["Y"]


def intervals(model, text):
    """Propagate the box through the layers. That can show "unsat", or "sat" if the whole box has the property."""
    (low, high), (least, most) = boxes(text)
    graph = onnx.load(model).graph
    tensors = {tensor.name: onnx.numpy_helper.to_array(tensor).astype(float) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Relu":
            low, high = np.maximum(low, 0), np.maximum(high, 0)
        else:
            weights, bias = (tensors[name] for name in node.input[1:])
            centre, radius = weights @ (low + high) / 2 + bias, np.abs(weights) @ (high - low) / 2
            low, high = centre - radius, centre + radius
    if (high < least).any() or (low > most).any():
        return "unsat"
    return "sat" if (least <= low).all() and (high <= most).all() else "unknown"


def omlt(model, text):
    """Solve OMLT's big-M formulation with HiGHS."""
    import pyomo.environ as pyomo
    from omlt import OmltBlock
    from omlt.io import load_onnx_neural_network
    from omlt.neuralnet import ReluBigMFormulation

    inputs, outputs = boxes(text)
    bounds = {(0, index): tuple(ends) for index, ends in enumerate(inputs.T.tolist())}
    network = load_onnx_neural_network(onnx.load(model), input_bounds=bounds)
    problem = pyomo.ConcreteModel()
    problem.network = OmltBlock()
    problem.network.build_formulation(ReluBigMFormulation(network))
    problem.wanted = pyomo.ConstraintList()
    for index, (least, most) in enumerate(outputs.T.tolist()):
        if np.isfinite([least, most]).any():
            problem.wanted.add((least, problem.network.outputs[0, index], most))
    problem.goal = pyomo.Objective(expr=0)
    results = pyomo.SolverFactory("appsi_highs").solve(problem, load_solutions=False)
    if (ending := str(results.solver.termination_condition)) != "optimal":
        return "unsat" if ending == "infeasible" else "unknown"
    problem.solutions.load_from(results)
    return replayed(model, text, [problem.network.inputs[place].value for place in bounds])


def marabou(model, text):
    from maraboupy import Marabou

    network, options = Marabou.read_onnx(model), Marabou.createOptions(verbosity=0)
    answer, values, _ = network.solve(verbose=False, options=options, propertyFilename=text)
    if answer == "sat":
        return replayed(model, text, [values[variable] for variable in network.inputVars[0].ravel()])
    return answer if answer == "unsat" else "unknown"


def replayed(model, text, witness):
    """Accept "sat" only if the witness has the property in ONNX Runtime, as VNN-COMP does."""
    import onnxruntime

    outputs = onnxruntime.InferenceSession(model).run(None, {"input": np.float32([witness])})[0]
    values, (low, high) = np.append(witness, outputs), np.hstack(boxes(text))
    return "sat" if ((low - TOLERANCE <= values) & (values <= high + TOLERANCE)).all() else "bad-witness"


VERIFIERS = {verifier.__name__: verifier for verifier in (intervals, omlt, marabou)}


def run(name, model, text, seconds):
    def limit():  # a hard limit sends SIGKILL, and Marabou stops for nothing less
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    script = f"import sys, verifiers; print('\\n' + verifiers.{name}(*sys.argv[1:]))"
    command = [sys.executable, "-c", script, model.resolve(), text.resolve()]
    done = subprocess.run(command, cwd=Path(__file__).parent, preexec_fn=limit, capture_output=True, text=True)
    return done.stdout.split()[-1] if done.returncode == 0 else "time-out" if done.returncode == -9 else "error"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("verifiers", nargs="+", choices=VERIFIERS)
    parser.add_argument("--seconds", type=int, default=10, help="CPU seconds for each instance")
    arguments = parser.parse_args()
    totals = {name: Counter() for name in arguments.verifiers}
    for model, text, truth in csv.reader((arguments.folder / "answers/answers.csv").read_text().splitlines()):
        print(f"{Path(text).stem:20}{truth:8}", end="")
        for name, counts in totals.items():
            answer = run(name, arguments.folder / model, arguments.folder / text, arguments.seconds)
            outcome = "right" if answer == truth else "WRONG" if answer in ("sat", "unsat") else answer
            counts[outcome] += 1
            print(f"{outcome:13}", end="", flush=True)
        print()
    for name, counts in totals.items():
        print(f"{name}: {', '.join(f'{count} {outcome}' for outcome, count in counts.most_common())}")


if __name__ == "__main__":
    main()
