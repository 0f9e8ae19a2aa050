"""A few words to call a community by."""

from collections.abc import Sequence

from sbmcd.metrics.traits import Trait

LONGEST = 40
_WORDS, _NAMES = 3, 2


def title(group: str, words: Sequence[str], names: Sequence[str], traits: Sequence[Trait]) -> str:
    """A known group's name, else its telling words, else its central nodes. It may be empty.

    Where those nodes are mere numbers, a category that most members share says more. Without
    edges no node is central, and the features give the title.
    """
    if group:
        return group
    if len(words) > 1:
        particles_last = sorted(words[1:], key=lambda word: len(word) < 4 and word.isascii())
        return _listed([words[0], *particles_last][:_WORDS])
    if not all(name.isdigit() for name in names):
        return _listed(names[:_NAMES])
    for trait in traits:
        if trait.binary and "=" in trait.name and trait.mean > max(0.5, trait.mean_elsewhere):
            return _listed([trait.name])
    if words or names:
        return _listed(words) or f"around {_listed(names[:_NAMES])}"
    return _listed([f"{'high' if t.mean > t.mean_elsewhere else 'low'} {t.name}" for t in traits])


def _listed(items: Sequence[str]) -> str:
    """As many as fit. Only the first is ever cut short."""
    items = [" ".join(item.split()) for item in items]
    while len(items) > 1 and len(", ".join(items)) > LONGEST:
        items.pop()
    text = ", ".join(items)
    return text if len(text) <= LONGEST else text[: LONGEST - 1].rstrip() + "…"
