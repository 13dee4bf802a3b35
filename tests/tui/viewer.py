"""Reads the screen as an operator would: by what is painted on it."""

import asyncio
import time

from rich.console import Console

SMALL, MIDDLE, LARGE = (80, 24), (120, 40), (200, 60)


class Viewer:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def output(self):
        """With the escape codes, as a terminal of sixteen colours gets them."""
        console = Console(color_system="standard", force_terminal=True)
        return "\n".join(strip.render(console) for strip in self.strips)

    def line_with(self, *words):
        return next(line for line in self.lines if all(word in line for word in words))

    def style_of(self, word, below=0):
        return next(x.style for strip in self.strips[below:] for x in strip if word in x.text)

    async def sees(self, *words):
        await self.until(lambda: all(word in self.text for word in words))

    async def no_longer_sees(self, word):
        await self.until(lambda: word not in self.text)

    async def write(self, text):
        """Over what the focused field holds."""
        self.app.focused.value = text
        await self.pilot.pause()

    async def go_to(self, label):
        """Down through a list or a form."""
        for _ in range(60):
            await self.pilot.pause()
            if f"> {label} " in self.text:
                return
            await self.press("down")
        raise AssertionError(f"There is no {label} in:\n{self.text}")

    async def until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, f"The screen stayed at:\n{self.text}"
            await asyncio.sleep(0.03)
