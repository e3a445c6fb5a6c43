"""A strict Jack compiler after the book's grammar, without strings, `true` and `null`."""

import re
from itertools import count

KEYWORDS = re.compile(
    "class|constructor|function|method|field|static|var|int|char|boolean|void|true|false|null|this"
    "|let|do|if|else|while|return"
)
TOKEN = re.compile(r"\s+|//[^\n]*|/\*.*?\*/|([A-Za-z_]\w*|\d+|.)", re.ASCII | re.DOTALL)
BINARY = {"+": "add", "-": "sub", "&": "and", "|": "or", "<": "lt", ">": "gt", "=": "eq"}
CALLED = {"*": "Math.multiply", "/": "Math.divide"}
UNARY = {"-": "neg", "~": "not"}


def compile_jack(text):
    """VM commands as tuples, laid out as the official compiler lays them out."""
    return Compiler(text).class_()


class Compiler:
    def __init__(self, text):
        self.tokens = [token for token in TOKEN.findall(text) if token][::-1]
        self.code, self.statics, self.scope, self.labels = [], {}, {}, count()
        self.fields, self.types = {}, {}

    def accept(self, *choices):
        return self.tokens.pop() if self.tokens[-1] in choices else None

    def expect(self, *sequence):
        for token in sequence:
            assert self.tokens.pop() == token

    def identifier(self):
        name = self.tokens.pop()
        assert re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not KEYWORDS.fullmatch(name), name
        return name

    def type_(self):
        self.last_type = self.accept("int", "char", "boolean") or self.identifier()
        return self.last_type

    def declare(self, table, segment):
        name = self.identifier()
        assert name not in table
        self.types[name] = self.last_type
        table[name] = segment, sum(kind == segment for kind, _ in table.values())

    def declarations(self, keyword, table, segment):
        while self.accept(keyword):
            self.type_()
            self.declare(table, segment)
            while self.accept(","):
                self.declare(table, segment)
            self.expect(";")

    def variable(self, name):
        return self.scope.get(name) or self.statics.get(name) or self.visible_fields[name]

    def class_(self):
        self.expect("class")
        name = self.owner = self.identifier()
        self.expect("{")
        self.declarations("static", self.statics, "static")
        self.declarations("field", self.fields, "this")
        while kind := self.accept("function", "method", "constructor"):
            self.function(name, kind)
        self.expect("}")
        assert not self.tokens
        return self.code

    def function(self, owner, kind):
        self.void = (self.accept("void") or self.type_()) == "void"
        name, self.scope = self.identifier(), {"this": ("argument", 0)} if kind == "method" else {}
        self.visible_fields = {} if kind == "function" else {**self.fields, "this": ("pointer", 0)}
        self.expect("(")
        while not self.accept(")"):
            if len(self.scope) > (kind == "method"):
                self.expect(",")
            self.type_()
            self.declare(self.scope, "argument")
        arguments = len(self.scope)
        self.expect("{")
        self.declarations("var", self.scope, "local")
        self.code.append(("function", f"{owner}.{name}", len(self.scope) - arguments, arguments))
        if kind == "method":
            self.code += [("push", "argument", 0), ("pop", "pointer", 0)]
        elif kind == "constructor":
            self.code += [("push", "constant", len(self.fields)), ("call", "Memory.alloc", 1), ("pop", "pointer", 0)]
        self.statements()
        assert self.code[-1] == ("return",)

    def statements(self):
        while not self.accept("}"):
            getattr(self, f"{self.tokens.pop()}_statement")()

    def let_statement(self):
        target = self.variable(self.identifier())
        ending = [("pop", *target)]
        if self.accept("["):
            self.element(target)
            ending = [("pop", "temp", 0), ("pop", "pointer", 1), ("push", "temp", 0), ("pop", "that", 0)]
        self.expect("=")
        self.expression(";")
        self.code += ending

    def if_statement(self):
        yes, no, end = (f"{self.owner}${next(self.labels)}" for _ in range(3))
        self.expect("(")
        self.expression(")", "{")
        self.code += [("if-goto", yes), ("goto", no), ("label", yes)]
        self.statements()
        if self.accept("else"):
            self.expect("{")
            self.code += [("goto", end), ("label", no)]
            self.statements()
            no = end
        self.code.append(("label", no))

    def while_statement(self):
        top, end = (f"{self.owner}${next(self.labels)}" for _ in range(2))
        self.code.append(("label", top))
        self.expect("(")
        self.expression(")", "{")
        self.code += [("not",), ("if-goto", end)]
        self.statements()
        self.code += [("goto", top), ("label", end)]

    def do_statement(self):
        self.call(self.identifier())
        self.expect(";")
        self.code.append(("pop", "temp", 0))

    def return_statement(self):
        if self.void:
            self.expect(";")
            self.code.append(("push", "constant", 0))
        else:
            self.expression(";")
        self.code.append(("return",))

    def expression(self, *closers):
        self.term()
        while operator := self.accept(*BINARY, *CALLED):
            self.term()
            self.code.append(("call", CALLED[operator], 2) if operator in CALLED else (BINARY[operator],))
        self.expect(*closers)

    def term(self):
        if self.tokens[-1].isdigit():
            number = int(self.tokens.pop())
            assert number <= 32767
            self.code.append(("push", "constant", number))
        elif self.accept("false"):
            self.code.append(("push", "constant", 0))
        elif self.accept("this"):
            self.code.append(("push", *self.visible_fields["this"]))
        elif self.accept("("):
            self.expression(")")
        elif operator := self.accept(*UNARY):
            self.term()
            self.code.append((UNARY[operator],))
        elif self.tokens[-2] in (".", "("):
            self.call(self.identifier())
        else:
            variable = self.variable(self.identifier())
            if self.accept("["):
                self.element(variable)
                self.code += [("pop", "pointer", 1), ("push", "that", 0)]
            else:
                self.code.append(("push", *variable))

    def element(self, array):
        self.expression("]")
        self.code += [("push", *array), ("add",)]

    def call(self, first):
        if not self.accept("."):
            owner, name, receiver = self.owner, first, [("push", *self.visible_fields["this"])]
        elif first in self.scope or first in self.visible_fields:
            owner, name, receiver = self.types[first], self.identifier(), [("push", *self.variable(first))]
        else:
            owner, name, receiver = first, self.identifier(), []
        self.code += receiver
        arguments = len(receiver)
        self.expect("(")
        while not self.accept(")"):
            if arguments > len(receiver):
                self.expect(",")
            self.expression()
            arguments += 1
        self.code.append(("call", f"{owner}.{name}", arguments))
