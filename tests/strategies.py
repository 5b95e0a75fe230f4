"""Small random graphs and candidates."""

from hypothesis import strategies as st

from tests.world import term

entities = st.sampled_from([term(name) for name in "abcdef"])
relations = st.sampled_from([term(name) for name in ("p", "q", "r")])
triples = st.tuples(entities, relations, st.one_of(entities, entities, entities, st.sampled_from(['"x"', '"y"'])))
graphs = st.sets(triples, min_size=1, max_size=14)
scores = st.integers(100, 1000).map(lambda n: n / 1000)
scored_triples = st.dictionaries(triples, scores, min_size=4, max_size=25)


def turtle(rows):
    return "".join(f"{' '.join(row)} .\n" for row in sorted(rows))
