"""Times things, and prints the figures as tables for docs/speed.md."""
import time


def row(title, *cells):
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def table(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def side_by_side(title, columns):
    """Each column maps the titles of its rows to figures."""
    table(title, *columns)
    for name in next(iter(columns.values())):
        row(name, *(figure(column[name]) for column in columns.values()))


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 1 else f"{number:.2f}"


def verdict(ratio, must, aim):
    sign = 1 if aim > must else -1
    if sign * ratio >= sign * aim:
        return "aim met"
    return "must met" if sign * ratio >= sign * must else "MISSED"


def seconds(action, *arguments, **options):
    began = time.monotonic()
    action(*arguments, **options)
    return time.monotonic() - began


def quickest_ms(action, *arguments, **options):
    """For what is so short that one hiccup of the machine would outweigh it."""
    return min(seconds(action, *arguments, **options) for _ in range(3)) * 1000
