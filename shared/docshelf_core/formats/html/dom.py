"""Walking an HTML tree."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def next_element(node: LexborNode) -> LexborNode | None:
    sibling = node.next
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.next
    return sibling


def previous_element(node: LexborNode) -> LexborNode | None:
    sibling = node.prev
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.prev
    return sibling


def words_of(node: LexborNode) -> str:
    return " ".join(node.text().split())


def is_text(node: LexborNode) -> bool:
    return node.is_text_node and bool((node.text_content or "").strip())


def first_text(node: LexborNode) -> LexborNode | None:
    pending: list[LexborNode | None] = [node.first_child]
    while pending:
        if (current := pending.pop()) is not None:
            if is_text(current):
                return current
            pending += (current.next, current.first_child)
    return node if is_text(node) else None


def last_text(node: LexborNode) -> LexborNode | None:
    pending: list[LexborNode | None] = [node.last_child]
    while pending:
        if (current := pending.pop()) is not None:
            if is_text(current):
                return current
            pending += (current.prev, current.last_child)
    return node if is_text(node) else None


def text_after(node: LexborNode, known: dict[int, LexborNode | None]) -> LexborNode | None:
    """The first text past a node. `known` remembers the way, so that a long run of empty nodes is walked once."""
    passed, found = [], None
    current: LexborNode | None = node
    while current is not None and found is None:
        if current.mem_id in known:
            found = known[current.mem_id]
            break
        passed.append(current.mem_id)
        if (sibling := current.next) is None:
            current = current.parent
        else:
            current, found = sibling, first_text(sibling)
    known.update(dict.fromkeys(passed, found))
    return found


def remove_all(nodes: list[LexborNode]) -> None:
    """The nodes are in the page's order. Going backwards removes each one before any that holds it."""
    for node in reversed(nodes):
        node.decompose()
