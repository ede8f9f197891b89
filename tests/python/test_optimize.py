"""What `qgraph optimize` writes, LiteRT itself computes rightly."""

import subprocess

import numpy as np
import pytest
from harness import Graph, Model, Node, constant, given, judges, options, result
from harness.comparison import QGRAPH


@pytest.mark.parametrize("resolver", ["BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO"])
def test_no_buffer_is_overwritten_while_it_is_needed(tmp_path, resolver):
    """Without the Cast, which does nothing, LiteRT would add in the buffer that the last Sin reads."""
    values = np.linspace(-1, 1, 6, dtype=np.float32)
    factors, terms = 3 + values, np.arange(6, dtype=np.float32).reshape(2, 3)
    x = given(values)
    sine, product, second = (result(np.float32, shape=(6,)) for _ in range(3))
    reshaped, cast, total, first = (result(np.float32, shape=(2, 3)) for _ in range(4))
    nodes = [
        Node("SIN", [x], [sine]),
        Node("MUL", [sine, constant(factors)], [product], options("MulOptions")),
        Node("RESHAPE", [product, constant([2, 3])], [reshaped]),
        Node("CAST", [reshaped], [cast]),
        Node("ADD", [cast, constant(terms)], [total], options("AddOptions")),
        Node("SIN", [total], [first]),
        Node("SIN", [product], [second]),
    ]
    source, optimized = tmp_path / "in.tflite", tmp_path / "out.tflite"
    source.write_bytes(Model(Graph(nodes, [x], [first, second])).to_bytes())
    said = subprocess.run([QGRAPH, "optimize", source, optimized], capture_output=True, text=True, check=True)
    assert "no_op" in said.stdout + said.stderr

    outputs = judges.litert(optimized.read_bytes(), [values], resolver)
    expected = np.sin(values) * factors
    np.testing.assert_allclose(outputs[0], np.sin(expected.reshape(2, 3) + terms), atol=1e-5)
    np.testing.assert_allclose(outputs[1], np.sin(expected), atol=1e-5)
