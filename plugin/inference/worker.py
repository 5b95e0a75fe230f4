"""The child process in which CBC runs. It answers pickled requests until its input closes."""

import os
import pickle

from kgpop.inference.search import search


def serve() -> None:
    # CBC prints to standard output, so answers need a channel of their own.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        pickle.dump(search(*pickle.load(requests)), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
