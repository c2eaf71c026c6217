"""Which passages bear on a question. The work is bounded by the question, not by the log."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

from conversations.models import Conversation
from conversations.recall import cues as cueing
from conversations.recall import fulltext, keys, meaning, words
from conversations.recall.cues import Cues
from conversations.recall.models import Passage

COMMON = 200
SEEDS = 40
NEIGHBOURS = {-4:0.1, -3:0.1, -2: 0.3, -1: 0.3, 1: 0.3, 2: 0.3, 3:0.1, 4:0.1}
REACH = 2
LENGTH_POWER = 0
MEANING_WEIGHT = 0.5


@dataclass(frozen=True, slots=True)
class Hit:
    key: int
    file_name: str
    said_at: datetime
    text: str


def rank(conversation, question, before, *, wanted):
    cues = cueing.of(question, before)
    scope = fulltext.conversation_scope(conversation.pk)
    size = 2 * conversation.turn_count
    postings = dict(zip(cues, fulltext.holding(scope, [[term] for term in cues], most=COMMON)))
    weights = {term: cues[term] * math.log(1 + (size - len(k) + .5) / (len(k) + .5)) for term, k in postings.items() if k and len(k)<size}
    rough = defaultdict(float)
    for term, weight in weights.items():
        for key in postings[term]:
            if wanted(key):
                rough[key] += weight
    seeds = heapq.nlargest(SEEDS, rough, key=rough.__getitem__)
    near = {key + step * keys.MESSAGE for key in seeds for step in range(-REACH, REACH + 1)}
    score = {key: rough.get(key, 0) + sum(w * rough.get(key + s * keys.MESSAGE, 0) for s, w in NEIGHBOURS.items()) for key in near if wanted(key)}
    rows = Passage.objects.filter(pk__in=score).values_list("pk", "file_name", "said_at", "text")
    return sorted((Hit(*row) for row in rows), key=lambda hit: -score[hit.key])
