"""XML is built as a tree, never from strings, so that nothing in a plan can add to it."""

from xml.etree import ElementTree


def element(
    tag: str, /, *content: ElementTree.Element | str | None, **attributes: object
) -> ElementTree.Element:
    """Content that is None is left out."""
    node = ElementTree.Element(tag, {name: str(value) for name, value in attributes.items()})
    for item in content:
        if isinstance(item, str):
            node.text = item
        elif item is not None:
            node.append(item)
    return node


def to_text(node: ElementTree.Element) -> str:
    ElementTree.indent(node)
    return ElementTree.tostring(node, encoding="unicode")
