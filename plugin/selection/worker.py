"""The child process in which CBC runs. It says when it is ready, then answers requests until its input closes."""

import os
import pickle


def serve() -> None:
    # CBC prints to standard output, so answers need a channel of their own.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests = os.fdopen(0, "rb")
    from kgpop.selection.cbc import load_library
    from kgpop.selection.search import search

    load_library()
    answer: object = True
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        if not requests.peek(1):
            return
        answer = search(*pickle.load(requests))


if __name__ == "__main__":
    serve()
