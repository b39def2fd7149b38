# Keeps the rows whose field `text` reads like prose, and adds their signals. A job in Python.
import re
from collections import Counter

table = True
WORD = re.compile(r"\w+")


def mapper(row):
    words = WORD.findall(row["text"].lower())
    lines = [line for line in row["text"].splitlines() if line.strip()]
    if len(words) < 20:
        return
    counts = Counter(words)
    top_share = counts.most_common(1)[0][1] / len(words)
    mean_length = sum(len(word) for word in words) / len(words)
    if top_share < 0.2 and 2 <= mean_length <= 12 and len(set(lines)) > 0.7 * len(lines):
        yield {**row, "words": len(words), "distinct": round(len(counts) / len(words), 3)}
