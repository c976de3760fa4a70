"""A forest as Thumb instructions that every Cortex-M core has, in about half the flash that compilers need.

A busy split is three instructions in six bytes: load the feature from a copy on the stack, compare, branch.
A quiet subtree is a table of four bytes a split, which one loop walks. hif_forest.s.j2 has the frame.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from hifrelay.codegen.classifiers.trees import Tree, Trees

MAX_FEATURES, MAX_CLASSES, MAX_TREES = 128, 128, 255  # each, or twice it, is an instruction's byte
TABLED_SHARE = 0.5
LEAST_COPIED_USES = 3  # a copy takes four bytes, and saves two at each use
_CODES = 16  # of a child in a table: the classes, and then the steps forward
_LONGEST_TABLE = 256  # splits; without a limit, a very deep tree would take quadratic time
_OPPOSITE = {"le": "gt", "gt": "le", "eq": "ne"}


@dataclass(frozen=True)
class Line:
    text: str
    size: int = 2


@dataclass
class Jump:
    """`form` counts how often it was found too short. With `to_table`, r2 points just past it."""

    label: str
    condition: str = ""
    to_table: bool = False
    form: int = 0

    @property
    def _forms(self) -> list[tuple[int, list[str]]]:
        """The bytes that each form surely reaches, and its instructions."""
        near, far = f"b.n {self.label}", f"bl {self.label}"
        if self.to_table:
            return [(2040, ["mov r2, pc", near]), (1 << 22, ["mov r2, pc", "adds r2, #4", far])]
        if not self.condition:
            return [(2040, [near]), (1 << 22, [far])]
        skip = f"b{_OPPOSITE[self.condition]} 1f"
        short = f"b{self.condition} {self.label}"
        return [(252, [short]), (2040, [skip, near, "1:"]), (1 << 22, [skip, far, "1:"])]

    @property
    def reach(self) -> int:
        return self._forms[self.form][0]

    @property
    def text(self) -> str:
        return "; ".join(self._forms[self.form][1])

    @property
    def size(self) -> int:
        return (4 + 4 * self.form) if self.to_table else 2 + 2 * self.form


@dataclass
class _Code:
    slots: dict[int, int]  # where on the stack each copied feature is
    class_count: int
    items: list[Line | Jump] = field(default_factory=list)
    size: int = 0

    def add(self, *items: str | Line | Jump) -> None:
        for item in items:
            self.items.append(Line(item, 0 if item.endswith(":") else 2) if isinstance(item, str) else item)
            self.size += self.items[-1].size

    def compare(self, feature: int, threshold: int) -> None:
        """Set the flags for the feature against the threshold."""
        if feature in self.slots:
            self.add(f"ldr r3, [sp, #{4 * self.slots[feature]}]")
        else:
            self.add(f"movs r3, #{2 * feature}", "ldrsh r3, [r0, r3]")
        move, left = "subs" if threshold >= 0 else "adds", abs(threshold)
        if left > 510:
            self.add(f"movs r2, #{left >> 8}", "lsls r2, r2, #8", f"{move} r3, r3, r2")
            left &= 255
        elif left > 255:
            self.add(f"{move} r3, #255")
            left -= 255
        self.add(f"{move} r3, #{left}")

    def table(self, tree: Tree, order: list[int]) -> None:
        for place, split in enumerate(order):
            below, above = (
                ~child if child < 0 else self.class_count - 1 + order.index(child) - place
                for child in tree.children(split)
            )
            fields = f".hword {tree.threshold[split]}; .byte {2 * tree.feature[split]}, {above << 4 | below}"
            self.add(Line(fields, 4))

    def tree(self, name: str, tree: Tree, tables: dict[int, list[int]]) -> None:
        """Leaves r2 at twice the class. Leaves of one class share their exit while a branch can reach it."""
        sizes, exits = _sizes(tree), dict[int, tuple[str, int]]()

        def near(child: int) -> bool:
            return child in exits and self.size - exits[child][1] < 236

        pending = [0]
        while pending:
            child = pending.pop()
            label = f"{name}_{len(self.items)}"
            if child < 0 and near(child):
                self.add(Jump(exits[child][0]))
            elif child < 0:
                exits[child] = label, self.size
                self.add(f"{label}:", f"movs r2, #{2 * ~child}", Jump(f"{name}_tally"))
            elif child in tables:
                self.add(f"{name}_split{child}:", Jump(f"{name}_walk", to_table=True))
                self.table(tree, tables[child])
            else:
                self.add(f"{name}_split{child}:")
                self.compare(tree.feature[child], tree.threshold[child])
                # The smaller side follows at once, so that the branch over it is short.
                following, other = sorted(tree.children(child), key=lambda c: (near(c), sizes.get(c, 0)))
                condition = "le" if other == tree.below[child] else "gt"
                if other < 0 and not near(other):
                    exits[other] = f"{label}_other", self.size + 6
                    self.add(Jump(exits[other][0], condition))
                    exits[following] = label, self.size
                    self.add(f"{label}:", f"movs r2, #{2 * ~following}", Jump(f"{name}_tally"))
                    self.add(f"{label}_other:", f"movs r2, #{2 * ~other}", Jump(f"{name}_tally"))
                    continue
                self.add(Jump(exits[other][0] if other < 0 else f"{name}_split{other}", condition))
                pending += [following] if other < 0 else [other, following]
        if tables:
            self.add(f"{name}_walk:", Line("bl .Lwalk", 4))
        self.add(f"{name}_tally:", "ldrh r3, [r1, r2]", "adds r3, #1", "strh r3, [r1, r2]")

    def lines(self) -> list[str]:
        """Lengthen jumps until all reach."""
        while True:
            starts = list(accumulate((item.size for item in self.items), initial=0))
            places = {
                item.text[:-1]: at for item, at in zip(self.items, starts, strict=False) if not item.size
            }
            short = [
                item
                for item, at in zip(self.items, starts, strict=False)
                if isinstance(item, Jump) and abs(places[item.label] - at) > item.reach
            ]
            if not short:
                return [item.text for item in self.items]
            for jump in short:
                jump.form += 1


def _sizes(tree: Tree) -> dict[int, int]:
    """The splits in each subtree."""
    sizes: dict[int, int] = {}
    for split in reversed(range(len(tree.feature))):
        sizes[split] = 1 + sum(sizes.get(child, 0) for child in tree.children(split))
    return sizes


def _possible_tables(tree: Tree, class_count: int) -> dict[int, list[int]]:
    """The splits of each subtree in which every step forward has a code."""
    orders: dict[int, list[int]] = {}
    for split in reversed(range(len(tree.feature))):
        inner = [child for child in tree.children(split) if child >= 0]
        if all(child in orders for child in inner):
            parts = sorted((orders[child] for child in inner), key=len)
            longest_step = 1 + sum(map(len, parts[:-1])) if parts else 0
            if class_count + longest_step <= _CODES and sum(map(len, parts)) < _LONGEST_TABLE:
                orders[split] = [split, *(each for part in parts for each in part)]
    return orders


def _choose_tables(forest: Trees, class_count: int) -> list[dict[int, list[int]]]:
    """The subtrees that cost the fewest instructions for the flash that they save, up to `TABLED_SHARE`."""
    offers = sorted(
        (sum(tree.rows[split] for split in order) / (len(order) - 1) if tree.rows else 0, number, order)
        for number, tree in enumerate(forest.trees)
        for order in _possible_tables(tree, class_count).values()
        if len(order) > 1
    )
    tables: list[dict[int, list[int]]] = [{} for _ in forest.trees]
    tabled: set[tuple[int, int]] = set()
    for _, number, order in offers:
        if len(tabled) >= TABLED_SHARE * forest.splits:
            break
        if (number, order[0]) not in tabled:
            tabled.update((number, split) for split in order)
            for split in order:
                tables[number].pop(split, None)
            tables[number][order[0]] = order
    return tables


def thumb_forest(forest: Trees, class_count: int, least_asked: int) -> dict[str, object] | None:
    """What the template needs, or None for a forest past the limits. Features must be 16-bit."""
    if max(forest.features) >= MAX_FEATURES or class_count > MAX_CLASSES or len(forest.trees) > MAX_TREES:
        return None
    tables, uses = _choose_tables(forest, class_count), Counter[int]()
    for tree, own in zip(forest.trees, tables, strict=True):
        tabled = {split for order in own.values() for split in order}
        uses.update(feature for split, feature in enumerate(tree.feature) if split not in tabled)
    copied = sorted(feature for feature, count in uses.items() if count >= LEAST_COPIED_USES)[:126]
    code = _Code({feature: slot for slot, feature in enumerate(copied)}, class_count)
    for asked, (tree, own) in enumerate(zip(forest.trees, tables, strict=True), 1):
        code.tree(f".Ltree{asked}", tree, own)
        if least_asked <= asked < len(forest.trees):
            code.add(f"movs r2, #{asked}", f"cmp r3, #{least_asked}", Jump(".Ldecided", "eq"))
    code.add(f"movs r2, #{len(forest.trees)}", ".Ldecided:")
    return {"copied": copied, "lines": code.lines(), "class_count": class_count, "walks": any(tables)}
