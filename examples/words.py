# Counts the words of any script, in lower case. A job in Python.
import re

WORD = re.compile(r"\w+")


def mapper(line):
    for word in WORD.findall(line.lower()):
        yield word, 1


def combiner(a, b):
    return a + b
