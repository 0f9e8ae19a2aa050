"""The sentences that the terminal and the page share. `facts` is a fit's summary."""

from typing import Any

from sbmcd.core.text import visible

_LONGEST = 40


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def brief(text: str, length: int = _LONGEST) -> str:
    """Users' text on one short line, with any control character made visible."""
    shown = visible(text[: length + 1])
    return shown if len(shown) <= length else shown[: length - 1] + "…"


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def decimal(score: float | None) -> str:
    return "-" if score is None else f"{score:.2f}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:z.3g}"


def contrast(trait: dict[str, Any]) -> str:
    """A feature in a community against the same feature elsewhere."""
    show = percent if trait["binary"] else _number
    return f"{show(trait['mean'])} vs {show(trait['mean_elsewhere'])}"


def heading(profile: dict[str, Any]) -> str:
    """A community's number and title."""
    return " · ".join(filter(None, [str(profile["community"]), brief(profile["title"])]))


def side_lines(sides: dict[str, dict[str, Any]] | None, most: int) -> list[str]:
    """For each side of a community: its size and its central nodes."""
    return [
        f"{side['size']:,} {brief(name, 24)}: "
        + ", ".join(brief(node, 28) for node in side["central_names"][:most])
        for name, side in (sides or {}).items()
    ]


def partners(linked_to: list[dict[str, Any]]) -> str:
    shares = (f"{each['community']} ({percent(each['share'])})" for each in linked_to)
    return f"Edges lead to {', '.join(shares)}"


def profile_lines(profile: dict[str, Any]) -> list[str]:
    """What there is to say of a community beside its figures."""
    central = ", ".join(brief(name, 28) for name in profile["central_names"][:4])
    words = ", ".join(brief(word, 20) for word in profile["words"])
    lines = [
        *(side_lines(profile["sides"], 3) or [central and f"Central: {central}"]),
        words and f"Words: {words}",
        partners(profile["linked_to"]) if profile["linked_to"] else "",
        "; ".join(f"{brief(each['name'], 24)}: {contrast(each)}" for each in profile["features"]),
    ]
    return [line for line in lines if line]


def verdict(facts: dict[str, Any]) -> list[str]:
    """Whether to trust the communities, and which nodes they leave out or share."""
    lines = _evidence(facts)
    if facts["stability"] is not None and facts["divided"]:
        lines.append(
            f"Stability: {facts['stability']:.2f}, the share of them that comes back when the "
            "search is repeated on perturbed data."
        )
    if facts["agreement"] is not None:
        trials = facts["settings"]["trials"]
        lines.append(f"Agreement between {trials} trials (mean NMI): {facts['agreement']:.3f}.")
    if facts["negative_edges"]:
        lines.append("Modularity, profiles and drawings show only the positive ties.")
    if facts["overlapping_nodes"]:
        lines.append(f"Nodes in several communities: {facts['overlapping_nodes']:,}.")
    if facts["unplaced_nodes"]:
        lines.append(f"Nodes that nothing places (community -1): {facts['unplaced_nodes']:,}.")
    return lines


def is_supported(facts: dict[str, Any]) -> bool:
    return _is_proven(facts) and facts["stable"] is not False


def _is_proven(facts: dict[str, Any]) -> bool:
    return facts["k"] > 1 and facts["evidence"]["total"] > 0


def _evidence(facts: dict[str, Any]) -> list[str]:
    evidence, settings = facts["evidence"], facts["settings"]
    if facts["sides"] and settings["structure"] == "general" and not facts["divided"]:
        return ["Neither side was divided into blocks."]
    sources = [name for name in ("edges", "weights", "features") if evidence[name] >= 0.5]
    terms = "".join(f"{name} {evidence[name]:+,.0f}, " for name in sources)
    nats = f"{evidence['total']:+z,.0f} nats ({terms}naming {-evidence['naming']:+z,.0f})"
    if _is_proven(facts):
        named = ", ".join(sources[:-1]) + " and " * (len(sources) > 1) + "".join(sources[-1:])
        if not is_supported(facts):
            doubt = "but many of these borders are arbitrary: others would fit about as well."
            return [f"The {named or 'data'} are not random, {doubt}", f"Evidence: {nats}."]
        whole = "" if facts["divided"] else " Each connected component lies whole in one."
        return [f"The {named or 'data'} support these communities.{whole}", f"Evidence: {nats}."]
    if facts["divided"]:
        doubt = "The data do not prove these communities: they are weak, or too small to test."
        return [doubt, f"Evidence: {nats}."]
    if settings["k"] or settings["max_k"] == 1:
        return ["No connected component was divided."]
    within = " inside any connected component" if facts["k"] > 1 else ""
    return [f"No community structure was found{within}."]
