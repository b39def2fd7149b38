"""GPT-2's tokens with Gigatoken. Usage: tokens.py INPUT_FOLDER OUTPUT_FILE TOKENIZER"""

import sys
from pathlib import Path

import awkward
import gigatoken
import numpy

END_TOKEN = 50256


def main() -> None:
    folder, output, path = sys.argv[1:]
    tokenizer = gigatoken.Tokenizer(path)
    with open(output, "wb") as file:
        for part in sorted(Path(folder).iterdir()):
            documents = tokenizer.encode_files(gigatoken.JsonlFileSource([str(part)]))
            tokens = awkward.to_numpy(awkward.flatten(documents)).astype("<u2")
            ends = numpy.cumsum(awkward.to_numpy(awkward.num(documents)))
            numpy.insert(tokens, ends, END_TOKEN).tofile(file)


if __name__ == "__main__":
    main()
