import string

STOP = set("the a of and to in".split())
PUNCTUATION = str.maketrans("", "", string.punctuation)


def ngrams(tokens, n=2):
    return zip(*[tokens[i:] for i in range(n)], strict=False)


def mapper(line):
    tokens = [t for t in line.translate(PUNCTUATION).casefold().split() if t not in STOP]
    for gram in ngrams(tokens):
        yield gram, 1


def combiner(a, b):
    return a + b


def reducer(gram, counts):
    if (total := sum(counts)) > 1:
        yield " ".join(gram), total
