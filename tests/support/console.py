"""The Linux console's colours: as drivers/tty/vt/vt.c picks them, and in a screen dump."""

import re
from itertools import combinations, product
from typing import NamedTuple

LEAST_CONTRAST = 4.5  # WCAG's, for ordinary text
_GREEN, _BROWN, _CYAN, _GREY, _DARK_GREY = 2, 3, 6, 7, 8
_BRIGHT = 8


class Painted(NamedTuple):
    text: str
    letters: tuple[int, int, int]
    ground: tuple[int, int, int]


def _colour(number):
    """The default palette, in the order of the escape codes."""
    if number == _BROWN:
        return 0xAA, 0x55, 0
    return tuple(0xAA * (number >> bit & 1) + 0x55 * (number >= _BRIGHT) for bit in range(3))


def contrast(one, other):
    def luminance(colour):
        shares = (each / 255 for each in colour)
        linear = (x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in shares)
        return sum(x * weight for x, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def paint(output):
    """What the console makes of text and its SGR codes, each of which Textual resets afterwards."""
    for codes, text in re.findall(r"(?:\x1b\[([\d;]*)m)?([^\x1b]*)", output):
        yield Painted(text, *_choose_colours([int(each or 0) for each in codes.split(";")]))


def _choose_colours(codes):
    assert not {38, 48} & set(codes), "more than sixteen colours"
    letters, ground, intensity = _GREY, 0, None
    for code in codes:
        if code in (1, 2) or 90 <= code <= 97:
            intensity = "half" if code == 2 else "bold"
        if code // 10 in (3, 9):
            letters = _GREY if code == 39 else code % 10
        elif code // 10 in (4, 10):
            ground = 0 if code == 49 else code % 10
    if 3 in codes:
        letters = _GREEN
    elif 4 in codes:
        letters = _CYAN
    elif intensity == "half":
        letters = _DARK_GREY
    if 7 in codes:  # brightness stays with the letters
        letters, ground = letters & _BRIGHT | ground, letters & ~_BRIGHT
    return _colour(letters ^ _BRIGHT * (intensity == "bold")), _colour(ground)


def find_faint_text(output):
    return [
        each
        for each in paint(output)
        if each.text.strip() and contrast(each.letters, each.ground) < LEAST_CONTRAST
    ]


def measure_dump(ppm):
    """The contrast in each cell that shows anything, by row and column."""
    head = re.match(rb"P6\s(\d+)\s(\d+)\s255\s", ppm)
    width, height, pixels = int(head[1]), int(head[2]), ppm[head.end() :]
    across, down = 9 if (width, height) == (720, 400) else 8, 16  # VGA's text mode, or fbcon's font
    found = {}
    for row, column in product(range(height // down), range(width // across)):
        spots = product(range(row * down, (row + 1) * down), range(across))
        starts = (3 * (y * width + column * across + x) for y, x in spots)
        if pairs := list(combinations({pixels[at : at + 3] for at in starts}, 2)):
            found[row, column] = min(contrast(*pair) for pair in pairs)
    return found
