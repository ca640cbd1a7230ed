"""Exports functions from JAX, with inputs and JAX's own results, into a folder named after its version.

Run it with each version of JAX that tests/ops/stablehlo_test.c should try. Each line of cases.txt is a module's name,
the rest of an XlaCallModule statement in the tests' notation, and the results, with " | " between them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax, nn, random, vmap
from jax.extend.core import Primitive
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

TYPES = {"bool": "bool", "int8": "i8", "uint8": "u8", "int32": "i32", "uint32": "u32", "float32": "f32"}
IMAGES = ("NHWC", "HWIO", "NHWC")
FOLDER = Path(__file__).parent / jax.__version__
rng = np.random.default_rng(0)
lines: list[str] = []


def floats(*shape: int) -> Any:
    return (rng.integers(-32, 32, shape) / 16).astype(np.float32)


def notation(value: Any) -> str:
    array = np.asarray(value)
    elements = ",".join(str(element).lower() for element in array.ravel())
    return f"{TYPES[array.dtype.name]}[{','.join(map(str, array.shape))}]{{{elements}}}"


def save(name: str, exported: export.Exported) -> None:
    (FOLDER / f"{name}.mlirbc").write_bytes(exported.mlir_module_serialized)


def case(function: Callable[..., Any], *inputs: Any, shapes: Any = None, platforms: Any = None) -> None:
    specs = export.symbolic_args_specs(inputs, shapes) if shapes else inputs
    exported = export.export(jax.jit(function), platforms=platforms)(*specs)
    save(function.__name__, exported)
    results = jax.tree.leaves(jax.jit(function)(*inputs))
    statement = [
        f"version={exported.calling_convention_version}",
        f"platforms=[{','.join(platform.upper() for platform in exported.platforms)}]",
        f"Tout=[{','.join(TYPES[result.dtype.name] for result in results)}]",
        f"Sout=[{','.join('<*>' for _ in results)}]",
        f"({' '.join(notation(inputs[kept]) for kept in exported.module_kept_var_idx)})",
    ]
    lines.append(" | ".join([function.__name__, " ".join(statement), " ".join(map(notation, results))]))


def dense(x: Any, weights: Any, bias: Any) -> Any:
    hidden = nn.gelu(x @ weights + bias, approximate=False)
    centered = hidden - hidden.mean(-1, keepdims=True)
    return nn.softmax(centered * lax.rsqrt((centered**2).mean(-1, keepdims=True) + 1e-5))


def attention(x: Any) -> Any:
    return nn.dot_product_attention(x, x, x, is_causal=True)


def convolutions(x: Any, kernel: Any) -> Any:
    return (
        nn.relu(lax.conv_general_dilated(x, kernel, (2, 1), "SAME", dimension_numbers=IMAGES)),
        lax.conv_general_dilated(x, kernel[:, :, :1], (1, 1), [(-1, 1), (2, 0)], (2, 1), (1, 2), IMAGES, 2),
        lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=IMAGES, batch_group_count=2),
        lax.conv_transpose(x[:1, :2], kernel, (2, 2), "SAME"),
        lax.conv(x[0], kernel.ravel()[:6].reshape(1, 3, 2), (1,), "VALID"),
    )


def windows(x: Any) -> Any:
    def pool(x: Any) -> Any:
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2), (1, 2, 2), "SAME")

    mean = lax.reduce_window(x, 0.0, lax.add, (1, 1, 2), (1, 1, 2), "VALID") / 2
    return pool(x), jax.grad(lambda x: pool(x).sum())(x), mean, jnp.cumsum(x, 0), lax.cummax(x, 0)


def reductions(x: Any) -> Any:
    both = lax.reduce((x, x), (0.0, 1.0), lambda a, b: (a[0] + b[0], a[1] * b[1]), (0,))
    return jnp.argmax(x, 1), jnp.argmin(x, 0), x.max(1), lax.reduce(x, 1.0, lax.add, (1,)), both


def sorts(x: Any) -> Any:
    return jnp.argsort(x), lax.sort((x > 0, -x), num_keys=2), lax.top_k(x, 2), lax.approx_min_k(x[:, :2], 1)


def indexing(x: Any, index: Any) -> Any:
    gathered = x[index], jnp.take(x, index, 1), vmap(lambda row, i: lax.dynamic_slice(row, (i,), (2,)))(x, index)
    moved = x[::-1, 1::2], lax.pad(x, 9.0, [(0, 1, 1), (-1, 0, 0)])
    return gathered, moved, x.at[index].add(1), x.at[index].mul(2), x.at[:, 1:3].set(0)


def integers(x: Any, y: Any) -> Any:
    binary = lax.div, lax.rem, lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic
    return [function(x, y) for function in binary], lax.clz(x), lax.sign(x), x @ y


def special_values(x: Any) -> Any:
    functions = lax.round(x), lax.erf(x), jnp.cbrt(x), jnp.minimum(x, 1), lax.reduce_precision(x, 5, 2)
    return x.astype(jnp.int32), x.astype(jnp.uint8), jnp.arctan(x), [jnp.clip(y, -9, 9) for y in functions]


def control(x: Any, n: Any) -> Any:
    scanned = lax.scan(lambda carry, row: (nn.sigmoid(carry + row), carry), x[0], x)
    looped = lax.fori_loop(0, n, lambda i, y: lax.cond(i == 1, lambda: y * x, lambda: y + 1), x)
    return scanned, looped, lax.switch(n, [jnp.sin, jnp.cos], x)


def random_bits(key: Any, x: Any) -> Any:
    algorithms = lax.RandomAlgorithm.RNG_PHILOX, lax.RandomAlgorithm.RNG_THREE_FRY
    return random.bits(key[:2], x.shape), [lax.rng_bit_generator(key, x.shape, algorithm=a) for a in algorithms]


def fourier(x: Any) -> Any:
    return abs(jnp.fft.fft2(x)), jnp.fft.irfft(jnp.fft.rfft(x) ** 2)


def factorizations(a: Any) -> Any:
    square = a @ a.T + jnp.eye(3)
    values = jnp.linalg.eigvalsh(square), jnp.linalg.svd(a, compute_uv=False), jnp.linalg.eigvals(square).real.sum()
    return jnp.linalg.cholesky(square), jnp.linalg.solve(square, a), jnp.linalg.qr(a), values


def several_platforms(x: Any) -> Any:
    return lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)


def call_back(context: Any, x: Any) -> Any:
    """What call_tf gives for an ordered call of TensorFlow's function 1."""
    token = stablehlo.create_token()
    call = stablehlo.CustomCallOp([token.type, x.type], [token, x], "tf.call_tf_function")
    number = mlir.ir.IntegerAttr.get(mlir.ir.IntegerType.get_signless(64), 1)
    call.attributes["tf.backend_config"] = mlir.ir.DictAttr.get({"called_index": number})
    return call.results[1:]


def main() -> None:
    jax.config.update("jax_traceback_in_locations_limit", 0)
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    FOLDER.mkdir(exist_ok=True)
    x = floats(3, 4)
    with_nan = np.array([[1, np.nan, 3, np.nan], [2, 2, 0, -0.0], [-1, 5, 5, -4]], np.float32)
    case(dense, x, floats(4, 4), floats(4), shapes=["b, _", None, None])
    case(attention, floats(1, 3, 2, 2), shapes=["b, t, _, _"])
    case(convolutions, floats(2, 4, 3, 2), floats(2, 2, 2, 2))
    case(windows, floats(3, 3, 4), shapes=["b, _, _"])
    case(reductions, with_nan, shapes=["b, _"])
    case(sorts, np.where(np.arange(4) == 1, x, with_nan))
    case(indexing, x, np.array([2, 7, 2], np.int32), shapes=["b, _", "b"])
    case(integers, np.array([7, -128, -7, -3, 0], np.int8), np.array([0, -1, 2, 8, 3], np.int8))
    case(special_values, np.array([np.nan, np.inf, -np.inf, 3e9, -2.5, 0.5, 300, 1.2], np.float32))
    case(control, x, np.int32(3), shapes=["t, _", None])
    case(random_bits, np.array([1, 2, 2**32 - 1, 4], np.uint32), floats(3, 3), shapes=[None, "b, _"])
    case(fourier, x)
    case(factorizations, floats(3, 3))
    case(several_platforms, x[0], platforms=["cuda", "cpu"])
    (FOLDER / "cases.txt").write_text("\n".join(lines) + "\n")

    primitive = Primitive("call_back")
    primitive.def_abstract_eval(lambda x: x)
    mlir.register_lowering(primitive, call_back)
    save("call_back", export.export(jax.jit(lambda x: primitive.bind(x) + 1))(floats(2)))

    # These must be refused.
    save("schur", export.export(jax.jit(lambda a: lax.linalg.schur(a)[0]))(floats(2, 2)))
    even = jax.ShapeDtypeStruct(export.symbolic_shape("2 * n"), np.float32)
    save("even_length", export.export(jax.jit(jnp.negative))(even))


main()
