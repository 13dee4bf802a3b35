"""Building a guest image ahead of the run that needs it."""

from collections.abc import Callable

from textual.screen import Screen

from twinbench.build.definition import find_definition, list_definitions
from twinbench.build.image import find_image
from twinbench.errors import BuildError
from twinbench.model.image import ImageDefinition
from twinbench.progress import Progress
from twinbench.service.builder import Builder
from twinbench_tui import styles
from twinbench_tui.content import line, named
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.starting.building import watch_build
from twinbench_tui.starting.builds import BUILDS, start_build
from twinbench_tui.tasks import in_background, tell
from twinbench_tui.widgets.menu import Option

_Images = dict[str, tuple[ImageDefinition, str | None]]  # with the state of one that is there


def offer_build(screen: Screen[None], when_built: Callable[[], object]) -> None:
    def offer(images: _Images) -> None:
        options = [
            Option(
                name,
                named(name, 9, definition.description),
                line(state or "not built", styles.MUTED),
            )
            for name, (definition, state) in images.items()
        ]

        def chosen(name: str) -> None:
            definition, state = images[name]
            _confirm(screen, definition, state is not None, when_built)

        open_dialog(screen, Picker("Build which image?", options), chosen)

    in_background(screen, _list_images, offer)


def _list_images() -> _Images:
    images: _Images = {}
    for definition in map(find_definition, list_definitions()):
        try:
            image = find_image(definition)
            state = f"built {image.manifest.built[:10]}" if image else None
            images[definition.name] = definition, state
        except BuildError:
            images[definition.name] = definition, "damaged"
    return images


def _confirm(
    screen: Screen[None],
    definition: ImageDefinition,
    refresh: bool,
    when_built: Callable[[], object],
) -> None:
    def work(builder: Builder, progress: Progress) -> None:
        builder.run(definition, progress, refresh)

    def built(_: None) -> None:
        tell(screen, f"Image {definition.name} is ready.")
        when_built()

    def build() -> None:
        start_build(screen, title, work, built)

    title = f"Image {definition.name}"
    if same := next((each for each in BUILDS if each.title == title and each.under_way), None):
        watch_build(screen, same)
    elif refresh:
        reason = (
            "It is built already. A new one takes today's packages, so runs that used the old one "
            "could gain no more rounds."
        )
        confirm(screen, f"Build image {definition.name} anyway?", reason, build)
    else:
        build()
