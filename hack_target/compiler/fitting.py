"""Compiles the fastest ROM that fits, or says what takes the room.

Room is found by making calls of the coldest sums and comparisons, then by leaving loops rolled, largest first, and
last by outlining what repeats.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain

from hack_target import listing, screen
from hack_target.assembler import assemble
from hack_target.compiler.faults import as_comment, place
from hack_target.compiler.memory import ROOM
from hack_target.compiler.outlining import outlined
from hack_target.compiler.program import Compiled, ScreenProgram, Sizes
from hack_target.compiler.regions import Note
from hack_target.compiler.rom import Callee, Draft, RomWriter, varying_inputs
from hack_target.compiler.scan import RasterScan
from hack_target.compiler.specialise import Specialiser
from hack_target.compiler.staging import split
from hack_target.errors import HackError
from hack_target.machine import ROM_WORDS
from vecfix.errors import Source
from vecfix.graph.fold import Folded
from vecfix.graph.ranges import Range
from vecfix.graph.statements import Block, Branch, Graph, Ids, Node, Statement, Values
from vecfix.primitives import Mode

_SLACK = 400  # instructions, for the routines and constants that new calls bring in
_MOST_OPERATIONS = ROM_WORDS // 4  # one takes at least a load and a store
_LINES_SHOWN = 6


def compile_screen(program: ScreenProgram) -> Compiled:
    """Raises `HackError` for a program that does not fit."""
    if not (0 < program.width <= screen.WIDTH and 0 < program.height <= screen.HEIGHT):
        size = f"{program.width}x{program.height}"
        raise HackError(f"a {size} frame does not fit the {screen.WIDTH}x{screen.HEIGHT} Hack screen")
    program = _with_checked_stores(program)
    rolled: set[Ids] = set()
    routines: list[Graph] = []
    while True:
        folded, callees, unrolled = _specialised(program, routines, rolled)
        bodies = [folded.body, *(callee.folded.body for callee in callees.values())]
        work = [each.source for body in bodies for each in body.walk() if each.reads]
        if len(work) <= _MOST_OPERATIONS:
            draft = _fitted(program, folded, callees, is_last_attempt=not unrolled)
            if _size(draft) <= ROM_WORDS and draft.memory.used <= ROOM:
                return _compiled(program, draft)
            refusal = _refusal(draft)
            if draft.memory.uses["tables"] > ROOM:
                raise HackError(refusal)
        else:
            total = f"the program has {len(work):,} operations, and the ROM holds only {ROM_WORDS:,} instructions"
            refusal = f"{total}\n{_origins(work)}"
        if unrolled:
            rolled.add(unrolled.most_common(1)[0][0])
        elif smaller := outlined(program.graph, len(routines)):
            program = replace(program, graph=smaller[0])
            routines.append(smaller[1])
        else:
            raise HackError(refusal)


def _specialised(
    program: ScreenProgram, routines: Sequence[Graph], rolled: Set[Ids]
) -> tuple[Folded, dict[int, Callee], Counter[Ids]]:
    """The program and the routines that it calls, folded, and the loops that were unrolled in them."""
    unrolled, callers, callees = Counter[Ids](), list[Folded](), dict[int, Callee]()

    def fold(graph: Graph, arguments: Sequence[Range]) -> Folded:
        varying = varying_inputs(program) | {~place: bounds for place, bounds in enumerate(arguments)}
        specialiser = Specialiser(program.inputs, varying, rolled)
        callers.append(specialiser.fold(graph))
        unrolled.update(specialiser.unrolled)
        return callers[-1]

    main = fold(program.graph, [])
    for number, routine in reversed(list(enumerate(routines))):  # a routine calls only earlier ones
        passed = [
            [ranges[arg] for arg in each.args]
            for body, ranges in callers
            for each in body.walk()
            if isinstance(each, Node) and each.op == "call" and each.mode.slot == number
        ]
        if passed:
            arguments = [Range.spanning(*chain(*bounds)) for bounds in zip(*passed, strict=True)]
            callees[number] = Callee(fold(routine, arguments), arguments)
    return main, callees, unrolled


def _with_checked_stores(program: ScreenProgram) -> ScreenProgram:
    """Each store takes its index from a new yield, which has checked it."""
    body, source = program.graph.body, Source("store", ())
    types = Values(program.graph.types)
    statements: list[Statement] = list(body.statements)
    yields, stores = list(body.yields), []
    for store in program.stores:
        rows = Node(types.new("Int32"), "const", (), Mode(value=len(program.inputs[store.slot])), source)
        always = Node(types.new("Mask"), "const", (), Mode(value=-1), source)
        check = Node(types.new("Int32"), "index", (yields[store.index], rows.id), Mode(), source)
        zero = Node(types.new("Int32"), "const", (), Mode(), source)
        mask = always.id if store.when is None else yields[store.when]
        checked = Branch((types.new("Int32"),), mask, Block((check,), check.results), zero.results, source)
        statements += [rows, always, zero, checked]
        stores.append(replace(store, index=len(yields)))
        yields += checked.results
    return replace(program, graph=Graph(Block(tuple(statements), tuple(yields)), types), stores=stores)


def _fitted(program: ScreenProgram, folded: Folded, callees: Mapping[int, Callee], is_last_attempt: bool) -> Draft:
    mutable = {store.slot for store in program.stores}

    def draft_with(column_words: int, calls: Set[int]) -> Draft:
        stages = split(folded, mutable, column_words)
        return RasterScan(RomWriter(program, Values(folded.ranges), callees, calls), stages).draft()

    column_words = ROOM // program.width if program.height > 1 else 0
    draft = draft_with(column_words, set())
    calls: set[int] = set()
    while True:
        excess = _size(draft) - ROM_WORDS
        left = sorted(each for each in draft.savings if each.instructions > 0 and each.choice not in calls)
        if draft.memory.used > ROOM and column_words:
            cached = draft.memory.uses["the work of each column"]
            column_words, calls = max(0, (ROOM - draft.memory.used + cached) // program.width), set()
        elif excess > 0 and left and (is_last_attempt or excess < sum(each.instructions for each in left)):
            for saving in left:
                if excess > -_SLACK:
                    calls.add(saving.choice)
                    excess -= saving.instructions
        elif excess > 0 and is_last_attempt and column_words:
            column_words, calls = 0, set()
        else:
            return draft
        draft = draft_with(column_words, calls)


def _sizes(draft: Draft) -> Sizes:
    routines = sum(map(listing.size, draft.routines.values()))
    return Sizes(listing.size(draft.code), routines, listing.size(draft.start), draft.memory.used)


def _size(draft: Draft) -> int:
    sizes = _sizes(draft)
    return sizes.code + sizes.routines + sizes.tables


def _sources(lines: list[str]) -> list[Source | None]:
    sources, source = [], None
    for line in lines:
        if isinstance(line, Note) or (line.startswith("(") and "." not in line):
            source = line.source if isinstance(line, Note) else None
        sources += [source] * listing.size([line])
    return sources


def _compiled(program: ScreenProgram, draft: Draft) -> Compiled:
    heading = [program.title, f"Compiled by vecfix. Computes and draws {program.width}x{program.height} pixels."]
    lines = [as_comment(text) for text in heading if text]
    for part in draft.start, draft.code, *draft.routines.values(), draft.sites:
        lines += ["", *part]
    text, sizes = listing.as_text(lines), _sizes(draft)
    sources = [*[None] * sizes.tables, *_sources(draft.code), *[None] * sizes.routines]
    return Compiled(text, assemble(text), sizes, sources, draft.stored)


def _refusal(draft: Draft) -> str:
    if draft.memory.used > ROOM:
        total = f"the program needs {draft.memory.used:,} words of RAM, and has room for {ROOM:,}"
        return _breakdown(total, Counter(draft.memory.uses).most_common())
    sizes = _sizes(draft)
    parts = [("code", sizes.code), ("arithmetic routines", sizes.routines), ("filling tables", sizes.tables)]
    total = _breakdown(f"the program needs {_size(draft):,} instructions, and the ROM holds {ROM_WORDS:,}", parts)
    return f"{total}\n{_origins(_sources(draft.code))}"


def _origins(sources: Iterable[Source | None]) -> str:
    files, lines = Counter[str](), Counter[str]()
    for line, amount in Counter(source.lines[0] for source in sources if source and source.lines).items():
        files[place(line).rpartition(":")[0]] += amount
        lines[f"{place(line)}: {line.text}"] += amount
    by_file = _breakdown("most code comes from these files", files.most_common(_LINES_SHOWN))
    return f"{by_file}\n{_breakdown('and these lines', lines.most_common(_LINES_SHOWN))}"


def _breakdown(heading: str, parts: list[tuple[str, int]]) -> str:
    return "\n".join([f"{heading}:", *(f"  {amount:>7,}  {name}" for name, amount in parts if amount)])
