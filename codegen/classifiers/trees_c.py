"""Trees as C.

A split written as `if` is about twice as fast as one in a table, and takes nearly three times the flash. Most
rows pass through few of the splits, so the busiest are written out and the rest go in tables.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hifrelay.codegen.classifiers.forest_thumb import thumb_forest
from hifrelay.codegen.classifiers.numbers import c_array
from hifrelay.codegen.classifiers.trees import Tree, Trees
from hifrelay.codegen.classifiers.votes import MISSING, VOTE_ONE
from hifrelay.codegen.classifiers.wording import cut_text
from hifrelay.codegen.templating import comment_text, render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

WRITTEN_SHARE = 0.14
WRITTEN_LEAST, WRITTEN_MOST = 128, 1024
WRITTEN_DEPTH = 24  # C99 promises only 127 nested blocks


@dataclass
class _Tables:
    """A child under `leaf_count` is a leaf. Any other is the split `child - leaf_count + 1` places on."""

    leaf_count: int
    feature: list[int] = field(default_factory=list)
    threshold: list[int] = field(default_factory=list)
    children: list[int] = field(default_factory=list)

    def add(self, tree: Tree, root: int) -> int:
        """Append a subtree, and give the place of its root."""
        order = [root]
        for split in order:
            order.extend(child for child in tree.children(split) if child >= 0)
        place = {split: index for index, split in enumerate(order)}
        for split in order:
            self.feature.append(tree.feature[split])
            self.threshold.append(tree.threshold[split])
            self.children += [
                ~child if child < 0 else self.leaf_count + place[child] - place[split] - 1
                for child in tree.children(split)
            ]
        return len(self.feature) - len(order)


def emit(trees: Trees, model: "Model") -> dict[str, str]:
    tables = _Tables(max(tree.last_leaf for tree in trees.trees) + 1)
    busiest = set() if trees.combine == "softmax" else _busiest(trees)
    written = []
    for number, tree in enumerate(trees.trees):
        start = len(tables.feature)
        chosen = {split for split in range(len(tree.feature)) if (number, split) in busiest}
        lines = list(_write(tree, chosen, tables, model))
        written.append({"lines": lines, "start": start, "walks": len(tables.feature) > start})
    count = len(trees.trees)
    least_asked = count // 2 + 1 if trees.stop_early else count
    thumb = None
    if trees.combine == "majority" and model.front_end:
        thumb = thumb_forest(trees, len(model.classes), least_asked)
    text = render(
        "hif_trees.c.j2",
        trees=trees,
        tables=tables,
        written=written,
        array=c_array,
        thumb=thumb,
        labels=range(len(model.classes)),
        least_asked=least_asked,
        shares=[VOTE_ONE // asked for asked in range(least_asked, count + 1)],
        leaves=[[value for leaf in tree.leaves or () for value in leaf] for tree in trees.trees],
    )
    return {"hif_classifier.c": text}


def _busiest(trees: Trees) -> set[tuple[int, int]]:
    ranked = sorted(
        (-(tree.rows[split] if tree.rows else 0), split, number)
        for number, tree in enumerate(trees.trees)
        for split in range(len(tree.feature))
    )
    count = min(max(int(WRITTEN_SHARE * len(ranked)), WRITTEN_LEAST), WRITTEN_MOST)
    return {(number, split) for _, split, number in ranked[:count]}


def _write(tree: Tree, chosen: set[int], tables: _Tables, model: "Model") -> Iterator[str]:
    """Statements that set `leaf` to a leaf, or to LEAVES plus a split's place in this tree's tables."""
    start = len(tables.feature)

    def branch(child: int, depth: int) -> Iterator[str]:
        indent = "    " * depth
        if child < 0:
            votes = tree.leaves and tree.leaves[~child]
            label = votes.index(max(votes)) if votes else ~child
            yield f"{indent}leaf = {~child}; /* {comment_text(model.classes[label])} */"
        elif child not in chosen or depth > WRITTEN_DEPTH:
            yield f"{indent}leaf = LEAVES + {tables.add(tree, child) - start};"
        else:
            feature, cut = tree.feature[child], tree.threshold[child]
            words = cut_text(model, feature, cut)
            bound = "INT32_MIN" if cut == MISSING else cut
            yield f"{indent}if (x[{feature}] <= {bound}) {{ /* {comment_text(words)} */"
            yield from branch(tree.below[child], depth + 1)
            yield f"{indent}}} else {{"
            yield from branch(tree.above[child], depth + 1)
            yield f"{indent}}}"

    return branch(0, 1)
