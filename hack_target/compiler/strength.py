"""Reduces the strength of operations, for a machine where a product costs ten sums. It keeps bits and faults."""

from collections import defaultdict
from collections.abc import Callable

from hack_target.compiler.choices import ChoiceFolder
from hack_target.compiler.words import SHORT, UNSIGNED
from vecfix.errors import Source
from vecfix.graph.ranges import ANY, MASK, exact_range
from vecfix.graph.statements import Ids, Node
from vecfix.primitives import FRACTION_BITS, ONE, OPERATIONS, WIDE, Fault, Mode, evaluate, products

Term = tuple[int, int, int]  # a sign and two factors

_MOST_TIMES = 6


class StrengthReducer(ChoiceFolder):
    def __init__(self) -> None:
        super().__init__()
        self._fallbacks: dict[int, tuple[int, int]] = {}  # by value: a mask, and the value where that is clear
        self._shifts: dict[int, tuple[int, int]] = {}  # by value: another, which is not negative, and its exact shift

    def _guarded(self, mask: int, fill: Callable[[], Ids], otherwise: Ids, source: Source) -> Ids:
        made = len(self.ranges)
        results = super()._guarded(mask, fill, otherwise, source)
        for result, other in zip(results, otherwise, strict=True):
            number = self.ranges[other].constant
            if result >= made and number is not None and self.ranges[mask].constant is None:
                self._fallbacks[result] = mask, number
        return results

    def _node(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        made = len(self.ranges)
        if (result := self._chosen(op, args, mode, source)) is None:
            result = self._reduced(op, args, mode, source)
            self._note_choice(op, args, made, result)
        return result

    def _reduced(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        known = [self.ranges[arg].constant for arg in args]
        match op, known:
            case "or", _ if -1 in known:
                return self._constant(-1)
            case "select", [_, -1, 0] if self.ranges[args[0]].inside(*MASK):
                return args[0]
            case "select", [None, _, int(number)]:
                return self._with_fallback(op, args, mode, source, (args[0], number))
            case "max", [None, 0] if self.ranges[args[0]].low < 0 < self.ranges[args[0]].high:
                is_positive = self._node("less", args[::-1], Mode(), source)
                result = self._node("select", (is_positive, *args), Mode(), source)
                self.ranges[result] = self.ranges[result].clipped(0, ANY.high)
                return result
            case "shift_left", [None, 1]:
                return self._node("add", args[:1] * 2, mode, source)
        if mode.overflow == "saturate" and exact_range(Node(0, op, args, mode, source), self.ranges).inside(*ANY):
            mode = mode._replace(overflow="raise")  # it cannot overflow, so it loses its check too
        if op == "divide" and len(mode.signs) == 1:
            args = self._with_short_divisor(args, source)
        if op == "root" and len(args) == 2 and known[1] == 1 and args[0] in self._shifts:
            value, count = self._shifts[args[0]]
            args = value, self._constant(1 << count)
        if op == "scale" and len(mode.signs) == 1 and (total := self._as_sums(args, mode, source)) is not None:
            return total
        if op in WIDE and len(mode.signs) > 1:
            args, mode = self._factored(args, mode, source)
            if op == "scale" and (total := self._without_whole_term(args, mode, source)) is not None:
                return total
        result = self._skippable(op, args, mode, source)
        if op == "shift_left" and (count := (known[1] or 0) & 31) and self.ranges[args[0]].inside(0, ANY.high >> count):
            self._shifts[result] = args[0], count
        return result

    def _with_short_divisor(self, args: Ids, source: Source) -> Ids:
        """Cancels a power of two, where that leaves a divisor of one word."""
        *factors, divisor = args
        powers = [each for each in factors if self.ranges[each].constant == ONE]
        if powers and divisor in self._shifts and self.ranges[divisor].high > SHORT.high:
            value, count = self._shifts[divisor]
            kept = max(SHORT.high.bit_length() - self.ranges[value].high.bit_length(), 0)
            if self.ranges[value].high <= UNSIGNED.high and count - kept < FRACTION_BITS:
                factors.remove(powers[0])
                divisor = self._node("shift_left", (value, self._constant(kept)), Mode(), source)
                return factors[0], self._constant(ONE >> count - kept), divisor
        return args

    def _as_sums(self, args: Ids, mode: Mode, source: Source) -> int | None:
        """Returns a small whole multiple of a value of two words, by doubling and adding, where it is sure to fit."""
        [(sign, value, factor)] = self._terms(args, mode)
        times, rest = divmod(sign * (self.ranges[factor].constant or 0), 1 << mode.shift)
        largest = self.ranges[value].magnitude * abs(times)
        if rest or not 1 < abs(times) <= _MOST_TIMES or not SHORT.high < largest <= ANY.high:
            return None
        total = value
        for digit in f"{abs(times):b}"[1:]:
            total = self._node("add", (total, total), Mode(), source)
            total = self._node("add", (total, value), Mode(), source) if digit == "1" else total
        return total if times > 0 else self._node("sub", (self._constant(0), total), Mode(), source)

    def _with_fallback(self, op: str, args: Ids, mode: Mode, source: Source, fallback: tuple[int, int]) -> int:
        made = len(self.ranges)
        result = super()._node(op, args, mode, source)
        if result >= made and self.ranges[result].constant is None:  # an older value may outlive the mask
            self._fallbacks[result] = fallback
        return result

    def _skippable(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        """Branch around a wide operation that is constant where a mask is clear, as in `sqrt(maximum(x, 0))`."""
        compute = super()._node
        masks = {self._fallbacks[arg][0] for arg in args if arg in self._fallbacks}
        numbers = [self._fallbacks[arg][1] if arg in self._fallbacks else self.ranges[arg].constant for arg in args]
        if op == "scale" and len(args) == 2 and 0 in numbers and 0 not in (self.ranges[a].constant for a in args):
            masks, numbers = {self._fallbacks[args[numbers.index(0)]][0]}, [0, 0]
        if len(masks) != 1 or None in numbers or not OPERATIONS[op].meaning:
            return compute(op, args, mode, source)
        try:
            fallback = evaluate(op, mode, [number or 0 for number in numbers])
        except Fault:
            return compute(op, args, mode, source)
        [mask] = masks
        if op not in WIDE:
            return self._with_fallback(op, args, mode, source, (mask, fallback))
        if (op, args, mode) not in self._seen:
            otherwise = (self._constant(fallback),)
            [result] = self._guarded(mask, lambda: (compute(op, args, mode, source),), otherwise, source)
            self._seen[op, args, mode] = result
        return self._seen[op, args, mode]

    def _terms(self, args: Ids, mode: Mode) -> list[Term]:
        args, mode = self._without_zero_products(args, mode)
        return products(mode, args)

    def _factored(self, args: Ids, mode: Mode, source: Source) -> tuple[Ids, Mode]:
        """Rewrites `a*k + b*k` as `(a + b)*k`, where the sum is sure to fit."""
        terms: list[Term] = []
        places: dict[int, list[int]] = defaultdict(list)
        for sign, a, b in self._terms(args, mode):
            factor = self.ranges[b].constant
            if factor and self.ranges[a].constant is None:
                for place in places[abs(factor)]:
                    first_sign, first, first_factor = terms[place]
                    if self.ranges[first].magnitude + self.ranges[a].magnitude <= ANY.high:
                        is_alike = sign * factor == first_sign * self.ranges[first_factor].low
                        total = self._node("add" if is_alike else "sub", (first, a), Mode(), source)
                        terms[place] = first_sign, total, first_factor
                        break
                else:
                    places[abs(factor)].append(len(terms))
                    terms.append((sign, a, b))
            else:
                terms.append((sign, a, b))
        return _as_operands(terms, args[2 * len(mode.signs) :], mode)

    def _without_whole_term(self, args: Ids, mode: Mode, source: Source) -> int | None:
        """Takes a term that is multiplied by one out of a sum that rounds down, and adds it afterwards."""
        terms = self._terms(args, mode)
        for place, (sign, a, b) in enumerate(terms if len(terms) > 1 and mode.rounding == "floor" else []):
            factor = self.ranges[b].constant
            if factor and abs(factor) == 1 << mode.shift:
                rest = _as_operands(terms[:place] + terms[place + 1 :], (), mode)
                if exact_range(Node(0, "scale", *rest, source), self.ranges).inside(*ANY):
                    op, operands = "add" if sign * factor > 0 else "sub", (self._node("scale", *rest, source), a)
                    return self._node(op, operands, Mode(overflow=mode.overflow), source)
        return None


def _as_operands(terms: list[Term], last: Ids, mode: Mode) -> tuple[Ids, Mode]:
    factors = [factor for _, a, b in terms for factor in (a, b)]
    return (*factors, *last), mode._replace(signs=tuple(sign for sign, _, _ in terms))
