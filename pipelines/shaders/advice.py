"""What to write in place of the Python that a traced value cannot take part in."""

import re

import vecfix

_TABLE = "make a table outside shade, T = Fix([...]), and write T[x.to_int()]"
_ARRAY = "for an array in STATE, write Int32([...]), Fix([...]) or tabulate(shape, function) there"
_REPLACE = "values do not change; for p.xz = v, write p = p.replace(xz=v)"
_FOR_EACH = "write for_each(n.to_int(), lambda i, state: ..., state)"
_TOTAL = "to go through an array, write for_each(n, lambda i, total: total + array[i], 0)"
_SATURATE = 'to get the largest value in place of this error, write OVERFLOW = "saturate" in the file'
_RENAMED = {"power": "pow", "hypot": "length", "clip": "clamp", "fmod": "mod"}
_SPELLED_OUT = {"fabs": "abs(x)", "abs": "abs(x)", "round": "round(x)"}
_FROM_GLSL = {f"{kind}{side}": f"{kind.title()}{side}" for kind in ("vec", "mat") for side in "234"}
_LIBRARY_CALL = re.compile(r"\b(?:math|np|numpy)\.(\w+)\(")

_TESTED = "cannot test it"
_READ = "has no value yet|does not support ufuncs"
_COUNTED = "'Fix' object cannot be interpreted as an integer|has no value yet"

# A pattern in the error, a pattern in the line that raised it, and the advice.
_RULES = [
    (_TESTED, r"^while\b", "for `while`, write state = loop(lambda s: s < 1, lambda s: s * 2, state, limit=100)"),
    (_TESTED, r"\b(el)?if\b", "for `if`, write where(x < 1, a, b), or branch(x < 1, lambda: a, b) to skip work"),
    (_TESTED, r"\b(and|or|not)\b", "for `and`, `or` and `not`, write (a < b) & (c < d), | and ~, with the brackets"),
    (_TESTED, r"\b(min|max|sorted)\(", "for `min` and `max`, write vecfix.minimum(a, b) and vecfix.maximum(a, b)"),
    (_TESTED, r"(?<![<>])[<>]=?[^<>(),]+[<>](?![<>])", "for a < x < b, write (a < x) & (x < b)"),
    (_COUNTED, r"\brange\(", f"for `range`, {_FOR_EACH}"),
    (_READ, r"\bint\(", "for int(x), write x.to_int() for an Int32, or vecfix.floor(x) for a Fix"),
    (_READ, r"\bfloat\(", "for float(x), write Fix(x)"),
    (_READ, r"\w\[|\]\[", f"to look something up, {_TABLE}"),
    ("indices must be integers.* not (Fix|Mask)|unhashable type: '(Fix|Int32)'", "", _TABLE),
    (_READ, r"\w\[|\]\[", _ARRAY),
    ("(list|tuple) indices must be integers|'(list|tuple|numpy.ndarray)' object has no attribute 'at'", "", _ARRAY),
    ("so update cannot return .*of shape", "", _ARRAY),
    (_READ, r"\.(roll|pad|reshape|copy|\w+_like)\(", "in update, make an array with tabulate(shape, function)"),
    ("item assignment", r"\] *[-+*/]?=", "arrays do not change; write board = board.at[row, column].set(value)"),
    ("no attribute '(sum|max|min|mean)'|has no value yet", r"\.(sum|max|min|mean|any|all)\(", _TOTAL),
    ("cannot assign to field|does not support item assignment", r"\.[xyzw]+ *[-+*/]?=", _REPLACE),
    (r"for \*\* or pow.*'(Fix|Int32|Vec.)'", "", "write vecfix.pow(x, y)"),
    (r"for [&|^]=?: .*'Fix'", "", "put brackets round comparisons, (a < b) & (c < d); for bits, write x.to_int()"),
    (r"for [-+*/]=?: .*'Mask'", "", "write where(mask, a, b), or Fix(mask) for 0 and 1"),
    (r"not supported between .*'Vec.'", "", "compare a component, such as v.x, or v.length()"),
    (
        "'Pixel' object",
        "",
        "pixel has x, y, u, v, px, py, width, height, frame, time, xy, uv, p and size",
    ),
    ("^palette: ", "", "PALETTE names the colours that the picture is dithered to; rename a table of your own"),
    ("recursion depth", "", "every call is traced, so end the recursion on a Python number, or write loop(...)"),
    ("more operations than", "", "a Python `for` is unrolled, so write for_each(n, lambda i, state: ..., state)"),
    ("loops are nested", "", "for many cases, write x = branch(mask, lambda: a, x) for each, or use a table or a loop"),
    ("No such file or directory: ", "", 'for a file beside the shader, write Path(__file__).parent / "name"'),
    ("division by zero", "", "keep the divisor from zero, as in a / maximum(b, 0.001); where computes both its sides"),
    ("would become zero", "", "to keep a divisor from zero, write maximum(x, 1e-6), which is at least one step"),
    ("root of a negative", "", "write sqrt(maximum(x, 0)), or guard it with branch; where computes both its sides"),
    ("overflow|does not fit in Q16", "", "a Fix holds -32768 to 32767.99998, so scale down or clamp"),
    ("overflow|does not fit in Q16|division by zero|logarithm of zero|zero to a negative|length zero", "", _SATURATE),
    ("overflow", r"\bsin\(.*\* *\d{5}|\d{5}[.\d]* *\* *sin\(", "for a hash, write random(p), which cannot overflow"),
    ("outside a table", "", "write clamp(index, 0, count(table) - 1), or index % count(table)"),
    ("outside a table", r"\bwhere\(|\.at\[", "where computes both its sides, so guard an index with branch"),
]


def advice_for(cause: str, line: str) -> list[str]:
    """Returns the hints that fit an error's text and the user's line."""
    found = [advice for error, code, advice in _RULES if re.search(error, cause) and re.search(code, line)]
    if re.search(_READ, cause):
        found += (f"for {call[0]}...), write {_ours(call[1])}" for call in _LIBRARY_CALL.finditer(line))
    unknown = re.search(r"name '(\w+)' is not defined", cause)
    if unknown and (name := _FROM_GLSL.get(unknown[1], unknown[1])) in vecfix.__all__:
        found.append(f"write: from vecfix import {name}")
    return list(dict.fromkeys(found))


def _ours(function: str) -> str:
    name = _RENAMED.get(function, re.sub("^arc", "a", function))
    if name in vecfix.__all__:
        return f"vecfix.{name}(...)"
    return _SPELLED_OUT.get(name, "it with vecfix's functions, or make a table of it outside shade")
