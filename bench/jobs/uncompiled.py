"""Word count, with a call that is not compiled. As a program, it is a mapper for Streaming."""

import sys


def mapper(line):
    for word in line.split():
        yield sys.intern(word), 1


def combiner(a, b):
    return a + b


if __name__ == "__main__":
    for line in sys.stdin:
        sys.stdout.writelines(f"LongValueSum:{word}\t{one}\n" for word, one in mapper(line))
