"""The kinds of evidence in plain words. Kinds that a reader need not tell apart share a title."""

TITLES = {
    name: title
    for title, names in {
        "How sure the extractor was": "score low_score high_score vote",
        "Whether the names mean these entities": "doubtful_link",
        "Whether the text says it": "in_text not_in_text backwards verifier",
        "Several sources or extractors say it": "repeats extractors",
        "Others who could have said it did not": "dissent inconsistency",
        "The two names may have met by chance": "chance crowd",
        "How often this extractor is caught out": "contradictions inventions relation_agreement",
        "This extractor could hardly be checked": "unchecked",
        "Whether the graph would know it already": "coverage newcomer",
        "Competing candidates": "better_partner listed rivals reverse explained",
        "What the graph says of this pair": "loop clash implied paths",
        "The values that they have already": "habit usual_object full",
        "Whether such things have this relation": "role_fit peers graph_fit candidate_fit",
        "It goes against what is usual in the graph": "soft_roles soft_rival soft_limit soft_rule soft_class",
        "Your verdicts on others like it": "verdicts",
    }.items()
    for name in names.split()
}
