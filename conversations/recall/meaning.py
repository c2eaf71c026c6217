"""Recall by meaning: embedding passages in the background, and finding those nearest to a question.

A turn waits for its question's vector only while the model has been answering promptly.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from time import monotonic

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from conversations import choice, jobs, providers
from conversations.log.writing import writing
from conversations.models import Conversation
from conversations.providers import Address, ProviderError
from conversations.recall import keys, vectors
from conversations.recall.models import Passage, Vector
from pippa.database import release_connection

BATCH_PASSAGES = 64
BATCH_SECONDS = 120
PATIENCE_SECONDS = 0.5


def is_on() -> bool:
    return settings.PIPPA_EMBEDDINGS.lower() not in ("", "off")


def model() -> Address | None:
    return choice.companion(settings.PIPPA_EMBEDDINGS) if is_on() else None


def request(conversation_id: int) -> None:
    """Owe this conversation's new passages their vectors."""
    if is_on():
        jobs.request(jobs.EMBED, conversation_id)


def catch_up() -> None:
    """Owe a vector to every passage that was stored before this model was chosen."""
    if address := _usable_model():
        for conversation_id in _lacking(address).values_list("turn__conversation_id", flat=True).distinct():
            request(conversation_id)


def fill(conversation_id: int) -> bool:
    """Embed one batch, and say whether to look again."""
    try:
        address = model()
    except ValueError as error:
        raise jobs.Setback(f"PIPPA_EMBEDDINGS: {error}") from error
    if address is None:
        return False
    lacking = _lacking(address).filter(pk__range=keys.of_conversation(conversation_id))
    texts = dict(lacking.order_by("pk").values_list("pk", "text")[:BATCH_PASSAGES])
    if not texts:
        return False
    release_connection()
    try:
        embedded = providers.embed(address, [text.strip() or "-" for text in texts.values()], BATCH_SECONDS)
    except ProviderError as error:
        raise jobs.Setback(str(error)) from error
    with writing(Conversation.objects.get(pk=conversation_id).account_id):
        # A passage may have been erased or rewritten meanwhile.
        now = dict(Passage.objects.filter(pk__in=texts).values_list("pk", "text"))
        Vector.objects.filter(passage__in=texts).delete()
        Vector.objects.bulk_create(
            vectors.packed(key, str(address), vector)
            for (key, text), vector in zip(texts.items(), embedded, strict=True)
            if now.get(key) == text
        )
    return True


def _lacking(address: Address) -> QuerySet[Passage]:
    return Passage.objects.filter(~Exists(Vector.objects.filter(passage=OuterRef("pk"), model=str(address))))


def _usable_model() -> Address | None:
    """A malformed setting is for the background job to report. It must not fail a turn."""
    with suppress(ValueError):
        return model()
    return None


class Embedder:
    """Embeds questions on other threads, and remembers whether the last one came in time."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(4, "question-vector")
        self._trial: Future[list[float] | None] | None = None
        self._prompt = True

    def vector(self, address: Address, question: str) -> list[float] | None:
        if not self._prompt:
            # Ask all the same, without waiting, to learn when the model is back.
            if self._trial is None or self._trial.done():
                self._trial = self._threads.submit(self._embed, address, question)
            return None
        try:
            return self._threads.submit(self._embed, address, question).result(PATIENCE_SECONDS)
        except TimeoutError:
            self._prompt = False
            return None

    def _embed(self, address: Address, question: str) -> list[float] | None:
        began = monotonic()
        try:
            [vector] = providers.embed(address, [question], timeout=2 * PATIENCE_SECONDS)
        except ProviderError:
            self._prompt = False
            return None
        self._prompt = monotonic() - began < PATIENCE_SECONDS
        return vector


embedder = Embedder()


def nearest(conversation: Conversation, question: str, *, across: bool) -> dict[int, float]:
    """The keys of the passages closest in meaning, with their cosines. Empty if that cannot be had now."""
    address = _usable_model()
    if address is None or not question.strip():
        return {}
    signs = vectors.signs_in(conversation, str(address), across=across)
    vector = embedder.vector(address, question) if signs else None
    return vectors.nearest(vector, signs, str(address)) if vector else {}
