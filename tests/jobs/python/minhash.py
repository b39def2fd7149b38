import random

PRIME = (1 << 31) - 1
chance = random.Random(7)
SEEDS = [(chance.randrange(1, PRIME), chance.randrange(PRIME)) for _ in range(8)]


def polynomial(text):
    h = 0
    for ch in text:
        h = (h * 31 + ord(ch)) & 0x7FFFFFFF
    return h


def mapper(line):
    shingles = {polynomial(line[i : i + 5]) for i in range(len(line) - 4)}
    if shingles:
        signature = [min((a * s + b) % PRIME for s in shingles) for a, b in SEEDS]
        for band in range(0, len(SEEDS), 2):
            yield (band, *signature[band : band + 2]), len(line)


combiner = max
