def mapper(line):
    for word in set(line.lower().split()):
        if word.isalpha():
            yield "".join(sorted(word)), word


def reducer(letters, words):
    unique = sorted(set(words))
    if len(unique) > 1:
        yield len(unique), unique
