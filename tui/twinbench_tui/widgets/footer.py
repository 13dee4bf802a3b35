"""The keys at the foot of a screen or a dialog."""

from textual.widgets import Footer


def footer() -> Footer:
    return Footer(show_command_palette=False, compact=True)
