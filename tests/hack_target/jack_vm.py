"""The book's 16-bit virtual machine with no OS but, on request, a heap and functions that it is given.

Only the screen and live blocks may be used.
`steps` counts as the Java VM emulator does: every command but labels, and one for a call of its built-in OS.
"""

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
    def __init__(self, code, screen, has_heap=False, os=()):
        self.code, self.screen, self.steps = code, [signed(word) for word in screen], 0
        places = [(command[1], place) for place, command in enumerate(code) if command[0] in ("function", "label")]
        self.places = dict(places)
        assert len(self.places) == len(places)
        self.os = {"Memory.alloc": self.allocate, "Memory.deAlloc": self.free} if has_heap else {}
        self.os.update(os)
        calls = [call for call in code if call[0] == "call" and call[1] not in self.os]
        assert all(code[self.places[name]][3] == count for _, name, count in calls)
        self.globals = {"static": defaultdict(lambda: UNSET), "temp": {}}
        self.heap, self.blocks = {}, {}

    def allocate(self, size):
        start = max(self.heap, default=2046) + 2  # The gap catches an index that is one too large.
        assert 0 < size <= 16384 - start
        self.blocks[start] = range(start, start + size)
        self.heap.update(dict.fromkeys(self.blocks[start], UNSET))
        return start

    def free(self, start):
        for address in self.blocks.pop(start):
            del self.heap[address]
        return 0

    def call(self, name, *arguments):
        if name in self.os:
            return self.os[name](*arguments)
        place, pointer = self.places[name], {}
        segments = {**self.globals, "pointer": pointer, "argument": list(arguments), "local": [0] * self.code[place][2]}
        self.steps += 1
        stack = []
        while True:
            place += 1
            self.steps += self.code[place][0] != "label"
            match self.code[place]:
                case "push", "constant", number:
                    stack.append(number)
                case "push", "this" | "that" as segment, index:
                    memory, address = self.locate(segment, pointer[segment == "that"] + index)
                    stack.append(memory[address])
                case "push", segment, index:
                    stack.append(segments[segment][index])
                case "pop", "this" | "that" as segment, index:
                    memory, address = self.locate(segment, pointer[segment == "that"] + index)
                    memory[address] = stack.pop()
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

    def locate(self, segment, address):
        if address in self.heap:
            return self.heap, address
        assert segment == "that" and 16384 <= address < 24576
        return self.screen, address - 16384
