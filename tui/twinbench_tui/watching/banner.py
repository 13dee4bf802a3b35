"""Which run this is, its state, its decision, and the labels that say what its numbers describe."""

from textual.content import Content

from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.model.spec import Label
from twinbench.report.decision import (
    WORDS,
    name_limit,
    state_decision,
    state_more_rounds,
    state_worst_case,
)
from twinbench_tui import styles
from twinbench_tui.content import GAP, apart, join, line
from twinbench_tui.screen import heading
from twinbench_tui.watching.pane import Pane


class Banner(Pane):
    def draw(self) -> None:
        spec, status, labels = self.result.spec, self.result.status, self.result.labels
        state = "waiting" if status.waiting else status.state
        title = heading(spec.plan.title or spec.plan.source)
        name = (
            f"{spec.host_name} {spec.id}"
            if spec.member or (spec.host and spec.host.facts)
            else spec.id
        )
        run = line(name, styles.MUTED) + GAP + badge(state, styles.STATES[state])
        lines = [apart(title, run, self.line_width), _decided(self.result, self.line_width)]
        if len(labels) > 1 and self.screen.has_class("-short"):
            badges = join(Content(" "), [badge(label.name, styles.CAUTION) for label in labels])
            lines.append(badges + Content(" ") + line("Press w for what these mean."))
        else:
            lines += (_explained(label, self.line_width) for label in labels)
        self.show(lines)


def badge(word: str, style: str) -> Content:
    return Content.styled(f" {word.upper()} ", f"{styles.BADGE} {style}")


def _decided(result: Result, width: int) -> Content:
    """In full where it fits, or else its figures alone."""
    ruling = decide(result)
    word = badge(WORDS[ruling.decision], styles.DECISIONS[ruling.decision]) + Content(" ")
    sentences, worst = state_decision(result, ruling), state_worst_case(result, ruling)
    # A worst case says nothing of failures, or of what has no bound.
    reason = worst if worst and ruling.worst in (ruling.beyond or result.judged_rows) else None
    more = f"{more}." if (more := state_more_rounds(ruling)) else ""
    brief = [reason or sentences[0], more]
    choices = (sentences, [f"Against {name_limit(result)}.", *brief], brief, [more or brief[0]])
    texts = [word + line(" ".join(filter(None, each))) for each in choices]
    return next((text for text in texts if text.cell_length <= width), texts[-1])


def _explained(label: Label, width: int) -> Content:
    """Whole sentences, as far as they fit."""
    name, text = badge(label.name, styles.CAUTION) + Content(" "), line(label.text, styles.CAUTION)
    if name.cell_length + text.cell_length <= width:
        return name + text
    end = text.plain.rfind(". ", 0, width - name.cell_length + 1)
    shown = name + (text[: end + 1] if end > 0 else text)
    more = shown + Content(" ") + line("Press w for more.", styles.MUTED)
    return more if more.cell_length <= width else shown
