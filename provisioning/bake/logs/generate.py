"""Write a log, a table of its users, and lists of questions about them with their answers.

The same seed gives the same files. A line of NAME.questions holds a task of tb-logs, its
argument, the number of rows in the answer and their digest.
"""

import argparse
import itertools
import random
from collections.abc import Callable, Iterator
from pathlib import Path

import answers
import corpus
from answers import Row
from corpus import Event

BUCKETS = 10
SPARSE_QUESTIONS = 2000
MIXED_QUESTIONS = 80
# tb-logs ends a mixed trial on a multiple of this list's length: see MIXED_CYCLE in measure.c.
MIXED = ["dense", "sparse", "statistics", "csv-lookup"]
LEAST_EVENTS = 100


def question(task: str, argument: str, rows: list[Row]) -> str:
    return f"{task} {argument} {len(rows)} {answers.digest(rows)}\n"


def bucket_questions(events: list[Event]) -> Iterator[str]:
    """The argument is where a bucket's lines start in the log, and how many they are."""
    size, offset = len(events) // BUCKETS, 0
    for number in range(BUCKETS):
        bucket = events[number * size : (number + 1) * size]
        yield question("index", f"{offset}+{size}", answers.bucket(bucket))
        offset += sum(len(event.line) for event in bucket)


def make_questions(events: list[Event], departments: dict[str, str]) -> dict[str, list[str]]:
    by_action = answers.group(events, lambda event: event.action)
    by_host = answers.group(events, lambda event: event.host)
    by_session = answers.group(events, lambda event: event.session)

    def ask(
        task: str, groups: dict[str, list[Event]], answer: Callable[[list[Event]], list[Row]]
    ) -> list[str]:
        words = sorted(groups)[:SPARSE_QUESTIONS]
        return [question(task, word, answer(groups[word])) for word in words]

    def look_up(found: list[Event]) -> list[Row]:
        return answers.lookup(found, departments)

    lists = {
        "index": list(bucket_questions(events)),
        "dense": ask("search", by_action, answers.hits),
        "sparse": ask("search", by_session, answers.hits),
        "statistics": ask("statistics", by_action, answers.statistics),
        "csv-lookup": ask("csv-lookup", by_host, look_up),
        "kv-lookup": ask("kv-lookup", by_host, look_up),
        "summary": ask("summary", by_action, answers.summary),
    }
    turns = zip(*(itertools.cycle(lists[name]) for name in MIXED), strict=True)
    lists["mixed"] = list(itertools.islice(itertools.chain.from_iterable(turns), MIXED_QUESTIONS))
    return lists


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files go")
    parser.add_argument("--events", type=int, required=True)
    parser.add_argument("--seed", type=int, default=2018)
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder; create it first")
    if options.events < LEAST_EVENTS:
        parser.error(f"--events must be at least {LEAST_EVENTS}")

    rng = random.Random(options.seed)
    departments = corpus.make_users(rng, options.events)
    events = corpus.make_events(rng, options.events, list(departments))
    files = {
        "events.log": [event.line for event in events],
        "users.csv": [f"{user},{name},{user}@example.com\n" for user, name in departments.items()],
    }
    for name, lines in make_questions(events, departments).items():
        files[f"{name}.questions"] = lines
    for name, lines in files.items():
        (options.folder / name).write_text("".join(lines))


if __name__ == "__main__":
    main()
