"""Prints seeded JSON texts, whole and damaged, with what Python's json reads in them.

A line is 1 or 0 for "is JSON", then the text and the value at each of PATHS, each as x and hex.
"""
import json
import random

PATHS = ["id", "delivery_root", "a.id", "a.a.é", "a", "a.1", "a.0.id"]  # as in test_json.c
NAMES = ["id", "id", "a", "a", "é", "delivery_root", "ID", "i", "idx", "id\0", "a.id", "", "1"]
CHARACTERS = 'abc "\\/{}[]:,\n\t\0\x7fé日\U0001f600\ud83d\ude00\udbff'
SCALARS = ["0", "-0", "12", "9007199254740993", "1" * 400, "-1.50", "1e999", "2E-3", "1.0e+2",
           "true", "false", "null", "NaN", "Infinity", "-Infinity"]
DAMAGE = list('{}[]":,\\ 0-.eu') + ["", "\\u12", "\0", "tru"]
rng = random.Random(20270101)


def space():
    return rng.choice(["", "", "", " ", "\r\n\t "])


def string(text):
    def character(c):
        if rng.random() < 0.15 or 0xD800 <= ord(c) <= 0xDFFF:
            units = c.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
            return "".join("\\u" + rng.choice([unit, unit.upper()]) for unit in units)
        return "\\/" if c == "/" else json.dumps(c, ensure_ascii=False)[1:-1]
    return '"' + "".join(map(character, text)) + '"'


def value(depth, kind=None):
    kind = kind or rng.choice("sssnnooa" if depth < 4 else "sn")
    count = rng.randrange(5)
    if kind == "o":
        text = "{" + (",".join(space() + string(rng.choice(NAMES)) + space() + ":" + value(depth + 1)
                               for _ in range(count)) or space()) + "}"
    elif kind == "a":
        text = "[" + (",".join(value(depth + 1) for _ in range(count)) or space()) + "]"
    elif kind == "s":  # a plain run first, to put each escape at every place in a window of 64
        text = '"' + "x" * rng.choice([0, rng.randrange(140)]) + string(
            rng.choices(CHARACTERS, k=count))[1:]
    else:
        text = rng.choice(SCALARS)
    return space() + text + space()


def read(document, path):
    for name in path.split("."):
        if isinstance(document, list):
            document = {str(index): element for index, element in enumerate(document)}
        document = document.get(name) if isinstance(document, dict) else None
    if isinstance(document, bool):
        return json.dumps(document)
    return document if isinstance(document, str) else ""


for _ in range(7500):
    text = value(0, "o" if rng.random() < 0.95 else None)
    if rng.random() < 0.4:
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(DAMAGE) + text[at + rng.choice([0, 1, 1, len(text)]):]
    try:
        valid, document = 1, json.loads(text, strict=False, parse_int=str, parse_float=str,
                                        parse_constant=str)
    except ValueError:
        valid, document = 0, None
    fields = [text] + [read(document, path) for path in PATHS]
    print(valid, *("x" + field.encode("utf-8", "surrogatepass").hex() for field in fields))
