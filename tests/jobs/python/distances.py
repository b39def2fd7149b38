TARGETS = ("package", "système", "安装")


def distance(a, b):
    previous = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        current = [i] + [0] * len(b)
        for j, y in enumerate(b, 1):
            current[j] = min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (x != y))
        previous = current
    return previous[-1]


def mapper(line):
    words = (w.lower() for w in line.split())
    words = filter(str.isalpha, words)
    for word in words:
        best = min(TARGETS, key=lambda t: distance(word, t))
        if distance(word, best) <= 2:
            yield best, {word}


def combiner(a, b):
    return a | b


def reducer(target, values):
    yield target, ", ".join(sorted(values[0]))
