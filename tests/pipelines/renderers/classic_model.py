"""The original ray tracer's rules on Python integers, one pixel at a time. An overflow raises ArithmeticError."""

ONE, MIN, MAX, PI = 65536, -(2**31), 2**31 - 1, 205887


def fit(n):
    if not MIN <= n <= MAX:
        raise OverflowError
    return n


def trunc(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def mul(a, b):
    return fit(trunc(a * b, ONE))


def div(a, b):
    return fit(trunc(a * ONE, b))


def sqrt(a):
    if a >= 2**27:
        raise OverflowError
    n = 16 * a
    guess = 45056 if n >= 2**24 else 2816 if n >= 2**16 else 176 if n >= 2**8 else 11
    for _ in range(20):
        if n == 0 or guess == (guess := (guess + n // guess) // 2):
            break
    return 64 * guess if n else 0


def dot(a, b):
    x, y, z = map(mul, a, b)
    return fit(fit(x + y) + z)


def minus(a, b):
    return [fit(p - q) for p, q in zip(a, b, strict=True)]


def unit(v):
    return [div(each, sqrt(dot(v, v))) for each in v]


def cross(a, b):
    return [mul(a[i], b[j]) - mul(a[j], b[i]) for i, j in ((1, 2), (2, 0), (0, 1))]


def raw(numbers):
    return [int(number * ONE) for number in numbers]


def inward(plane):
    return [-each for each in unit(raw(plane["normal"]))]


def distance(thing, origin, d):
    if thing["type"] == "plane":
        n = inward(thing)
        if (k := dot(n, d)) <= 0:
            return None
        t = min(trunc(dot(minus(raw(thing["point"]), origin), n) * ONE, k), MAX)
        return t if t >= 0 else None
    c, r = minus(raw(thing["center"]), origin), int(thing["radius"] * ONE)
    p = dot(c, d)
    h = fit(mul(r, r) - fit(dot(c, c) - mul(p, p)))
    return None if h < 0 or p + sqrt(h) < 0 else p - sqrt(h)


def color(thing, point):
    if "checker" not in thing:
        return int(thing["color"] * ONE)
    n = inward(thing)
    u = cross(n, (0, 0, ONE)) if any(cross(n, (0, 0, ONE))) else cross(n, (0, ONE, 0))
    squares = sum(trunc(fit(dot(point, axis) + 1000 * ONE), ONE) for axis in (u, cross(n, u)))
    return raw(thing["checker"]["colors"])[squares % 2]


def pixel(scene, x, y):
    width, height = (side * ONE for side in scene["size"])
    across = mul(2 * div(x * ONE + ONE // 2, width) - ONE, div(width, height))
    d = unit([across, ONE - 2 * div(y * ONE + ONE // 2, height), -ONE])
    hits = [(t, thing) for thing in scene["object"] if (t := distance(thing, (0, 0, 0), d)) is not None]
    if not hits:
        return 0
    t, thing = min(reversed(hits), key=lambda hit: hit[0])
    point = [mul(each, t) for each in d]
    normal = unit(raw(thing["normal"]) if thing["type"] == "plane" else minus(point, raw(thing["center"])))
    total = 0
    for light in scene["light"]:
        towards = [-each for each in unit(raw(light["direction"]))]
        if (facing := dot(normal, towards)) > 0:
            origin = [fit(p + mul(each, 3276)) for p, each in zip(point, towards, strict=True)]
            if {distance(other, origin, towards) for other in scene["object"]} == {None}:
                total = fit(total + mul(div(mul(int(light["intensity"] * ONE), facing), PI), color(thing, point)))
    return total
