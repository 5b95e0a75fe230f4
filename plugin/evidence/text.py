"""Whether a statement's text states its triple."""

from kgpop.evidence.base import Evidence
from kgpop.shapes.arrays import Floats, greatest


class NotInText(Evidence):
    name, sign = "not_in_text", -1
    against = "its text does not name both of its ends"

    def measure(self) -> Floats:
        case, candidate = self.case, self.case.testimony.candidate
        return greatest(candidate, case.shown.checked) - greatest(candidate, case.shown.ends)


class InText(Evidence):
    name, sign = "in_text", 1
    in_favour = "its text names both ends and the relation"

    def measure(self) -> Floats:
        return greatest(self.case.testimony.candidate, self.case.shown.ends * self.case.shown.relation)


class Backwards(Evidence):
    name, sign = "backwards", -1
    against = "its text has the object before the subject"

    def measure(self) -> Floats:
        shown, candidate = self.case.shown, self.case.testimony.candidate
        return greatest(candidate, shown.ends) - greatest(candidate, shown.ends * shown.in_order)
