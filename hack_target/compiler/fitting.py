"""Compiles the fastest ROM that fits, or says what takes the room.

Room is found by packing large tables, making calls of the coldest sums and comparisons, leaving loops rolled, largest
first, outlining what repeats, and last by doing without the quicker arithmetic routines.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from math import prod

from hack_target import listing, screen
from hack_target.assembler import assemble_with_symbols
from hack_target.compiler.block_scan import BlockScan
from hack_target.compiler.faults import as_comment, place
from hack_target.compiler.folding import FoldedProgram, folded_program, with_state_bounds
from hack_target.compiler.hoisting import raster_plan
from hack_target.compiler.lookups import with_lookups
from hack_target.compiler.memory import ARRAYS, FRAMES, HOISTED, ROOM
from hack_target.compiler.outlining import outlined
from hack_target.compiler.program import Compiled, ScreenProgram, Sizes
from hack_target.compiler.regions import Note
from hack_target.compiler.rom import Draft, RomWriter, Tradeoffs
from hack_target.compiler.scan import RasterScan
from hack_target.compiler.spans import plan
from hack_target.errors import HackError
from hack_target.machine import ROM_WORDS
from vecfix.errors import Source
from vecfix.graph.fold import Folded
from vecfix.graph.statements import Block, Branch, Graph, Ids, Node, Statement, Values
from vecfix.primitives import Mode
from vecfix.splicing import inlined

_SLACK = 400  # instructions, for the routines and constants that new calls bring in
_MOST_OPERATIONS = ROM_WORDS // 4  # one takes at least a load and a store
_LOOKUP_WORDS = ROOM * 5 // 8
_LINES_SHOWN = 6


def compile_screen(program: ScreenProgram) -> Compiled:
    """Raises `HackError` for a program that does not fit."""
    if not (0 < program.width <= screen.WIDTH and 0 < program.height <= screen.HEIGHT):
        size = f"{program.width}x{program.height}"
        raise HackError(f"a {size} frame does not fit the {screen.WIDTH}x{screen.HEIGHT} Hack screen")
    program = with_state_bounds(_with_checked_stores(replace(program, graph=inlined(program.graph))))
    rolled: set[Ids] = set()
    routines: list[Graph] = []
    while True:
        folded = folded_program(program, routines, rolled)
        has_layers = program.blocks and program.blocks.layers  # Their work must be hoisted, and a call never is.
        smaller = None if folded.unrolled or has_layers else outlined(program.graph, len(routines))
        bodies = [folded.pixel, *(callee.folded.body for callee in folded.callees.values())]
        work = [each.source for block in bodies for each in block.walk() if each.reads]
        if len(work) <= _MOST_OPERATIONS:
            draft = _fitted(folded, may_compact=not (folded.unrolled or smaller))
            if _size(draft) <= ROM_WORDS and draft.memory.used <= ROOM:
                return _compiled(program, draft)
            refusal = _refusal(draft)
            if draft.memory.uses["tables"] + draft.memory.uses[ARRAYS] > ROOM:
                raise HackError(refusal)
        else:
            total = f"the program has {len(work):,} operations, and the ROM holds only {ROM_WORDS:,} instructions"
            refusal = f"{total}\n{_origins(work)}"
        if folded.unrolled:
            rolled.add(folded.unrolled.most_common(1)[0][0])
        elif smaller:
            program = replace(program, graph=smaller[0])
            routines.append(smaller[1])
        else:
            raise HackError(refusal)


def _with_checked_stores(program: ScreenProgram) -> ScreenProgram:
    """Returns the program with each store's index checked against its table."""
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


def _fitted(folded: FoldedProgram, may_compact: bool) -> Draft:
    """Returns the first draft that fits, or else the last that is worth a try before the graph is made smaller."""
    program, is_rolled = folded.program, not folded.unrolled
    tradeoffs = Tradeoffs(column_words=ROOM // program.width if program.height > 1 else 0)
    while True:
        draft = _drafted(folded, tradeoffs)
        excess, lacks_ram = _size(draft) - ROM_WORDS, draft.memory.used > ROOM
        left = sorted(each for each in draft.savings if each.instructions > 0 and each.choice not in tradeoffs.calls)
        if (lacks_ram or excess > 0) and not tradeoffs.packs and draft.memory.uses["tables"] > ROOM // 3:
            tradeoffs = tradeoffs._replace(packs=True)
        elif lacks_ram and tradeoffs.column_words:
            room = (ROOM - draft.memory.used + draft.memory.uses[HOISTED]) // program.width
            tradeoffs = tradeoffs._replace(
                column_words=max(0, min(room, tradeoffs.column_words - 1)), calls=frozenset()
            )
        elif excess > 0 and left and (is_rolled or excess < sum(each.instructions for each in left)):
            for saving in left:
                if excess > -_SLACK:
                    tradeoffs = tradeoffs._replace(calls=tradeoffs.calls | {saving.choice})
                    excess -= saving.instructions
        elif excess > 0 and is_rolled and tradeoffs.column_words:
            tradeoffs = tradeoffs._replace(column_words=0, calls=frozenset())
        elif excess > 0 and may_compact and not tradeoffs.is_compact:
            tradeoffs = tradeoffs._replace(is_compact=True)
        else:
            return draft


def _drafted(folded: FoldedProgram, tradeoffs: Tradeoffs) -> Draft:
    """Writes one draft. A scan by blocks keeps all its rows' work or none, and look-up tables go if RAM is short."""
    program, pixel, folder = folded.program, folded.pixel, folded.folder
    state, share = (
        program.animation.state if program.animation else (),
        tradeoffs.column_words / (ROOM // program.width),
    )
    if program.blocks:
        planned = plan(pixel, folder, state, share == 1, program.blocks.layers)
        return BlockScan(RomWriter(folded, tradeoffs), planned).draft()
    room = _LOOKUP_WORDS if share >= 1 / 4 else 0
    pixel, lookups = with_lookups(pixel, folder.keys, folder.series, folder.ranges, prod(program.grid), room)
    mutable = {store.slot for store in program.stores} | {~value for each in lookups for value in each.work.yields}
    stages = raster_plan(Folded(pixel, folder.ranges), mutable, state, tradeoffs.column_words)
    return RasterScan(RomWriter(folded, tradeoffs), stages, lookups).draft()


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
    heading += [f"Plays for ever, and reads the keyboard. RAM[{FRAMES}] counts the frames."] * bool(program.animation)
    lines = [as_comment(text) for text in heading if text]
    for part in draft.start, draft.code, *draft.routines.values(), draft.sites:
        lines += ["", *part]
    text, sizes = listing.as_text(lines), _sizes(draft)
    sources = [*[None] * sizes.tables, *_sources(draft.code), *[None] * sizes.routines]
    rom, symbols = assemble_with_symbols(text)
    return Compiled(text, rom, sizes, sources, draft.stored, symbols.get("update"))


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
