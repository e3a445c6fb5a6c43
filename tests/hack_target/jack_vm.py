"""The book's 16-bit virtual machine with no OS, where the only memory to point at is the screen."""

import operator
from collections import defaultdict

BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "lt": lambda a, b: -(a < b),
    "gt": lambda a, b: -(a > b),
    "eq": lambda a, b: -(a == b),
}
UNARY = {"neg": operator.neg, "not": operator.invert}
UNSET = 12345  # Real RAM does not start as zeros.


def signed(number):
    return (number + 32768) % 65536 - 32768


class Machine:
    def __init__(self, code, screen):
        self.code, self.screen = code, [signed(word) for word in screen]
        places = [(command[1], place) for place, command in enumerate(code) if command[0] in ("function", "label")]
        self.places = dict(places)
        assert len(self.places) == len(places)
        assert all(code[self.places[call[1]]][3] == call[2] for call in code if call[0] == "call")
        self.globals = {"static": defaultdict(lambda: UNSET), "temp": {}, "pointer": {}}

    def call(self, name, *arguments):
        place = self.places[name]
        segments = {**self.globals, "argument": list(arguments), "local": [0] * self.code[place][2]}
        stack = []
        while True:
            place += 1
            match self.code[place]:
                case "push", "constant", number:
                    stack.append(number)
                case "push", "that", 0:
                    stack.append(self.screen[self.pointed_at()])
                case "push", segment, index:
                    stack.append(segments[segment][index])
                case "pop", "that", 0:
                    self.screen[self.pointed_at()] = stack.pop()
                case "pop", segment, index:
                    segments[segment][index] = stack.pop()
                case ("return",):
                    return stack.pop()
                case (operation,) if operation in UNARY:
                    stack[-1] = signed(UNARY[operation](stack[-1]))
                case (operation,):
                    stack[-2:] = [signed(BINARY[operation](*stack[-2:]))]
                case "call", function, count:
                    first = len(stack) - count
                    stack[first:] = [self.call(function, *stack[first:])]
                case "goto", label:
                    place = self.places[label]
                case "if-goto", label:
                    if stack.pop():
                        place = self.places[label]
                case command:
                    assert command[0] == "label"

    def pointed_at(self):
        address = self.globals["pointer"][1]
        assert 16384 <= address < 24576
        return address - 16384
