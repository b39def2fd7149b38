import re

table = True
RULES = {"<EMAIL>": r"[\w.+-]+@[\w-]+\.[\w.]+", "<IP>": r"\b(?:\d{1,3}\.){3}\d{1,3}\b"}


def mapper(row):
    text = row["text"]
    for mark, pattern in RULES.items():
        text = re.sub(pattern, mark, text, flags=re.IGNORECASE)
    row["text"] = " ".join(text.split())
    yield row
