from kgpop.evidence import Evidence


class Shouting(Evidence):
    """Text in capitals is often a heading that the extractor took for a value."""

    name, sign = "shouting", -1
    against = "its {relation} is all in capitals"

    def measure(self):
        return self.case.batch.values["object"].str.contains(r'^"[A-Z ]{8,}"').to_numpy().astype(float)
