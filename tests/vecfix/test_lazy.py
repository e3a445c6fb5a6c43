import threading
from dataclasses import dataclass

from vecfix.graph.statements import Block, Branch
from vecfix.lazy import cached_property


def test_a_value_is_computed_once_for_each_instance():
    @dataclass(frozen=True)
    class Box:
        @cached_property
        def content(self):
            return []

    first, second = Box(), Box()
    assert first.content is first.content
    assert first.content is not second.content


def test_two_threads_may_enter_a_block_and_a_branch_in_opposite_orders():
    meeting, found = threading.Barrier(2, timeout=10), {}

    @dataclass
    class Gate:
        """Holds a thread inside the outer property until the other thread is inside its own."""

        inner: object
        results = ()

        @property
        def reads(self):
            meeting.wait()
            return self.inner.reads

    def branch(body):
        return Branch((), 1, body, (), None)

    things = {"block": Block((Gate(branch(Block((), (2,)))),), ()), "branch": branch(Gate(Block((), (3,))))}
    threads = [
        threading.Thread(target=lambda name=name: found.update({name: things[name].reads}), daemon=True)
        for name in things
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(10)
    assert found == {"block": {1, 2}, "branch": {1, 3}}
