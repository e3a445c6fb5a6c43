"""Every function against float64. `python tests/vecfix/math/test_accuracy.py` measures the table in the manual."""

import numpy as np
import pytest

import vecfix
from vecfix import Fix, Vec3, kernel

STEP = 2.0**-16
TOP = 32768 - STEP


def values(rng, count):
    """Half spread evenly over all of Q16.16, and half evenly over its magnitudes."""
    shifts = rng.integers(0, 32, count) * rng.integers(0, 2, count)
    return (rng.integers(-(2**31), 2**31, count) >> shifts) * STEP


def anywhere(arguments):
    edges = np.reshape(np.meshgrid(*[[-32768, -1, -STEP, 0, STEP, 1, TOP]] * arguments), (arguments, -1))
    return lambda rng, count: [np.append(edge, values(rng, count)) for edge in edges]


def exponents(rng, count):
    return [np.append(np.linspace(-12.5, 10.4, count), values(rng, 100))]


def poles_too(rng, count):
    poles = (rng.integers(-10430, 10430, count // 4) + 0.5) * np.pi + values(rng, count // 4) / 2**20
    return [np.append(values(rng, count), poles)]


def powers(rng, count):
    """Bases of every size, and near 1, with exponents that spread the results over the whole range."""
    x = np.abs(np.append(values(rng, count), 1 + values(rng, count) / 2**16))
    y = np.clip(np.nan_to_num(rng.uniform(-13, 10.4, len(x)) / np.log(x)), -32768, TOP)
    any_x, any_y = anywhere(2)(rng, count)
    return np.concatenate([x, -x, any_x]), np.concatenate([y, np.floor(y), any_y])


def between(low, high):
    return lambda rng, count: [np.append(np.linspace(low, high, count), values(rng, count // 10))]


def blends(rng, count):
    return values(rng, count), values(rng, count), rng.uniform(-0.5, 1.5, count)


def smoothstep(start, end, x):
    t = np.where(start == end, x >= start, np.clip((x - start) / (end - start), 0, 1))
    return t * t * (3 - 2 * t)


def length(x, y, z):
    return np.sqrt(x * x + y * y + z * z)


# name: function, float64's answer, inputs, and the error allowed: so many steps plus a share of the result
CASES = {
    "sin": (vecfix.sin, np.sin, anywhere(1), 0.55, 0),
    "cos": (vecfix.cos, np.cos, anywhere(1), 0.55, 0),
    "tan": (vecfix.tan, np.tan, poles_too, 0.51, 5e-7),
    "atan2": (vecfix.atan2, np.arctan2, anywhere(2), 0.65, 0),
    "exp": (vecfix.exp, np.exp, exponents, 0.51, 1e-8),
    "log": (vecfix.log, np.log, anywhere(1), 0.53, 0),
    "pow": (vecfix.pow, np.power, powers, 0.51, 6e-8),
    "asin": (vecfix.asin, np.arcsin, between(-1, 1), 0.65, 0),
    "acos": (vecfix.acos, np.arccos, between(-1, 1), 0.65, 0),
    "atan": (vecfix.atan, np.arctan, anywhere(1), 0.65, 0),
    "sinh": (vecfix.sinh, np.sinh, between(-11.09, 11.09), 0.51, 1e-8),
    "cosh": (vecfix.cosh, np.cosh, between(-11.09, 11.09), 0.51, 1e-8),
    "tanh": (vecfix.tanh, np.tanh, between(-9, 9), 0.51, 0),
    "asinh": (vecfix.asinh, np.arcsinh, anywhere(1), 0.53, 0),
    "acosh": (vecfix.acosh, np.arccosh, lambda rng, count: [1 + abs(values(rng, count)) / 1.001], 0.53, 0),
    "atanh": (vecfix.atanh, np.arctanh, between(-1, 1), 0.53, 0),
    "exp2": (vecfix.exp2, np.exp2, between(-19, 15), 0.51, 1e-8),
    "log2": (vecfix.log2, np.log2, anywhere(1), 0.51, 0),
    "inversesqrt": (vecfix.inversesqrt, lambda x: x**-0.5, anywhere(1), 0.52, 0),
    "radians": (vecfix.radians, np.radians, anywhere(1), 0.501, 0),
    "degrees": (vecfix.degrees, np.degrees, between(-571, 571), 0.501, 0),
    "trunc": (vecfix.trunc, np.trunc, anywhere(1), 0, 0),
    "round": (lambda x: round(x), np.rint, anywhere(1), 0, 0),
    "step": (vecfix.step, lambda edge, x: 1.0 * (x >= edge), anywhere(2), 0, 0),
    "sqrt": (vecfix.sqrt, np.sqrt, anywhere(1), 1, 0),
    "floor": (vecfix.floor, np.floor, anywhere(1), 0, 0),
    "ceil": (vecfix.ceil, np.ceil, anywhere(1), 0, 0),
    "fract": (vecfix.fract, lambda x: x % 1, anywhere(1), 0, 0),
    "mod": (vecfix.mod, np.mod, anywhere(2), 0, 0),
    "sign": (vecfix.sign, np.sign, anywhere(1), 0, 0),
    "clamp": (vecfix.clamp, np.clip, anywhere(3), 0, 0),
    "mix": (vecfix.mix, lambda a, b, t: a + (b - a) * t, blends, 0.5, 0),
    "smoothstep": (vecfix.smoothstep, smoothstep, anywhere(3), 0.7, 0),
    "length": (vecfix.length, length, anywhere(3), 1, 0),
    "unit": (lambda *v: Vec3(*v).unit().x, lambda *v: v[0] / length(*v), anywhere(3), 0.55, 0),
}


def sample(name, count, seed=0):
    """The arguments that have a result in range, and those results."""
    _, exact, inputs, _, _ = CASES[name]
    with np.errstate(all="ignore"):
        arguments = [Fix(column).to_float() for column in inputs(np.random.default_rng(seed), count)]
        expected = exact(*arguments)
    fits = (expected >= -32768) & (expected <= TOP)
    if name == "pow":  # this near the ends of the range, its error decides whether a result fits
        fits &= (np.abs(expected) < 32767.99) | (arguments[1] == 1)
    return [Fix(column[fits]) for column in arguments], expected[fits]


@pytest.mark.parametrize("name", CASES)
def test_the_error_is_within_its_bound(name):
    function, _, _, steps, share = CASES[name]
    arguments, expected = sample(name, 200_000)
    assert len(expected) > 90_000
    error = np.abs(kernel(function)(*arguments).to_float() - expected)
    assert (error - share * np.abs(expected)).max() <= steps * STEP


@pytest.mark.parametrize("name", CASES)
def test_bare_operators_and_both_engines_give_the_same_bits(name):
    function, arguments = CASES[name][0], sample(name, 2000)[0]
    for engine in "fused", "limbs":
        np.testing.assert_array_equal(kernel(function)(*arguments, engine=engine).raw, function(*arguments).raw)


if __name__ == "__main__":
    for name, (function, _, _, _, share) in CASES.items():
        steps = relative = 0
        for seed in range(5):
            arguments, expected = sample(name, 2_000_000, seed)
            error = np.abs(kernel(function)(*arguments).to_float() - expected)
            steps = max(steps, error[np.abs(expected) <= (16 if share else np.inf)].max() / STEP)
            relative = max(relative, ((error - STEP / 2) / np.maximum(np.abs(expected), 16)).max())
        print(f"{name}: {steps:.3f} steps" + (f" up to 16, then half a step + {relative:.1e}" if share else ""))
