def mapper(line):
    for word in line.split():
        yield word, 1


def combiner(a, b):
    return a + b
