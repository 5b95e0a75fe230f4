"""What the graph's paths and look-alikes suggest. They are 0 for a graph that is too large to keep in memory."""

from abc import abstractmethod

import numpy as np

from kgpop.evidence.base import LocalEvidence
from kgpop.shapes.arrays import Floats
from kgpop.shapes.triples import Triples
from kgpop.shapes.web import Web


class _Pattern(LocalEvidence):
    sign = 1

    @abstractmethod
    def _shares(self, web: Web, triples: Triples) -> Floats: ...

    def measure(self) -> Floats:
        case = self.case
        if not (web := case.web):
            return np.zeros(len(case.triples))
        return self._shares(web, web.renumbered(case.triples, case.graph.numbering))


class Paths(_Pattern):
    name = "paths"
    in_favour = "the graph joins its ends by a path that often comes with {relation}"

    def _shares(self, web: Web, triples: Triples) -> Floats:
        return web.best_path(triples)


class Peers(_Pattern):
    name = "peers"
    in_favour = "subjects that share a neighbour or a class with its subject often have this {relation}"

    def _shares(self, web: Web, triples: Triples) -> Floats:
        return web.peers(triples)
