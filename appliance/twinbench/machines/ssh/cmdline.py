"""The command line of an arm's boot: the machine's own, with the arm's words."""

from twinbench.mitigations.words import kernel_words, split_words

_OF_THE_LOADER = ("BOOT_IMAGE", "initrd")
# A panic, or an initrd that finds no root, ends in a reboot and so in the machine's own default.
_FALL_BACK = ("panic=10", "rd.shell=0", "rd.emergency=reboot")


def join_cmdlines(usual: str, own: str) -> list[str]:
    """An arm's word takes the place of any of the same name."""
    ours, theirs = kernel_words(own), kernel_words(usual)
    replaced = {*_OF_THE_LOADER, *(word.name for word in ours)}
    kept = [word.text for word in theirs if word.name not in replaced]
    for_init = split_words(usual)[len(theirs) + 1 :] + split_words(own)[len(ours) + 1 :]
    return [
        *kept,
        *_FALL_BACK,
        *(x.text for x in ours),
        *["--"] * bool(for_init),
        *(x.text for x in for_init),
    ]
