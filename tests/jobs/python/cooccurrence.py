from collections import Counter, defaultdict


def mapper(line):
    words = line.split()[:12]
    stripes = defaultdict(Counter)
    for i, w in enumerate(words):
        for other in words[max(0, i - 2) : i] + words[i + 1 : i + 3]:
            stripes[w][other] += 1
    yield from stripes.items()


def reducer(word, stripes):
    total = Counter()
    for stripe in stripes:
        total.update(stripe)
    yield word, total.most_common(3)
