"""Embed passages in the background, and find those nearest in meaning to a question.

A turn waits for its question's vector only while the model has been answering promptly.
"""

import threading
import zlib
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, QuerySet

from conversations import providers
from conversations.llm import outgoing, privacy, selection
from conversations.llm.config import Role, Source, effective_config
from conversations.llm.privacy import NoPrivateModel, Origin
from conversations.log.writing import writing
from conversations.models import Conversation, Job
from conversations.providers import Address, Problem, ProviderError
from conversations.recall.index import keys, vectors
from conversations.recall.models import Passage, Vector
from conversations.workers import jobs
from pippa.accounts.models import Account
from pippa.base.database import release_connection, sqlite_write_lock
from pippa.base.prepared import among

BATCH_PASSAGES = 64
BATCH_SECONDS = 120
BATCH_DELETIONS = 2000
PATIENCE_SECONDS = 0.5


def is_on() -> bool:
    config = effective_config()
    return bool(config.environment.embedding_model or config.embedding_model.value)


def model() -> Address | None:
    return effective_config().embedding_model.value


def request(*conversation_ids: int) -> None:
    """Queue jobs that embed these conversations' new passages."""
    for conversation_id in conversation_ids if is_on() else ():
        jobs.request("embed", conversation_id)


def apply_settings() -> None:
    """Queue the job that drops a former model's vectors, and has the present one embed every passage."""
    jobs.request("embed", jobs.WHOLE_ENGINE)
    jobs.prioritise("embed", [jobs.WHOLE_ENGINE])


def catch_up() -> None:
    """Queue jobs for passages with no vector, and load what the next question would wait for."""
    if current := _usable_model():
        if selection.is_built_in(current.address):
            embedder.warm_up(current.address)
        _request_unembedded(current)
        for account in Account.objects.filter(is_active=True):
            vectors.index_of(account, current.label)


def fill(subject: int) -> bool:
    """Run a step of the job for one conversation or for the whole engine, and say whether more may remain."""
    try:
        current = _current_model()
    except ValueError as error:
        raise jobs.RetryLater(f"PIPPA_EMBEDDINGS: {error}") from error
    try:
        if subject == jobs.WHOLE_ENGINE:
            return _switch_to(current)
        return current is not None and _embed_batch(subject, current)
    except ProviderError as error:
        is_downloading = current is not None and providers.download_percent(current.address) is not None
        if error.problem is Problem.STALLED and is_downloading:
            return True
        raise jobs.RetryLater(str(error)) from error


@dataclass(frozen=True)
class Progress:
    embedded: int
    total: int
    is_working: bool
    error: str
    """Why a job last failed, if one is waiting to be tried again."""
    withheld: int = 0
    """The passages of private conversations that `total` leaves out, because the model is not private."""


def progress() -> Progress | None:
    """Count the passages that the present model has embedded, in every account."""
    if not (current := _usable_model()):
        return None
    queued = Job.objects.filter(kind="embed")
    withheld = 0
    if not privacy.takes_private_words(current.address):
        withheld = _unembedded(current).filter(turn__conversation__private=True).count()
    return Progress(
        is_working=queued.exists(),
        error=queued.filter(failures__gt=0).order_by("-due_at").values_list("error", flat=True).first() or "",
        embedded=Vector.objects.filter(model=current.label).count(),
        total=Passage.objects.count() - withheld,
        withheld=withheld,
    )


@dataclass(frozen=True)
class _Model:
    address: Address
    label: str
    """What its vectors are stored under."""


def _current_model() -> _Model | None:
    setting = effective_config().embedding_model
    if not (address := setting.value):
        return None
    if setting.source is Source.SETTINGS_PAGE and address.url:
        # Two servers can give one name to different models.
        return _Model(address, f"{address}@{zlib.crc32(address.url.encode()):x}")
    return _Model(address, str(address))


def _usable_model() -> _Model | None:
    """Return None for a malformed setting: the background job reports it, and it must not fail a turn."""
    with suppress(ValueError):
        return _current_model()
    return None


def _switch_to(current: _Model | None) -> bool:
    if current is None and effective_config().suspended_choice(Role.EMBEDDINGS):
        # The vectors cost time or money, and the owner may go back to their server.
        return False
    former = Vector.objects.exclude(model=current.label) if current else Vector.objects.all()
    if batch := list(former.values_list("pk", flat=True)[:BATCH_DELETIONS]):
        with sqlite_write_lock():
            Vector.objects.filter(pk__in=among(batch)).delete()
        return True
    if current:
        release_connection()
        # A model that does not work fails this one job, and not one for every conversation.
        outgoing.embed(current.address, ["Hello"], BATCH_SECONDS, origin=None)
        _request_unembedded(current)
    return False


def _request_unembedded(current: _Model) -> None:
    due = _unembedded(current)
    if not privacy.takes_private_words(current.address):
        due = due.filter(turn__conversation__private=False)
    for conversation_id in due.values_list("turn__conversation_id", flat=True).distinct():
        with sqlite_write_lock():
            jobs.request("embed", conversation_id)


def _embed_batch(conversation_id: int, current: _Model) -> bool:
    conversation = Conversation.objects.filter(pk=conversation_id).first()
    # A long one is erased a batch at a time, and what is left of it must reach no model.
    if conversation is None or conversation.state == Conversation.State.DELETED:
        return False
    if conversation.private and not privacy.takes_private_words(current.address):
        return False
    unembedded = _unembedded(current).filter(pk__range=keys.of_conversation(conversation_id))
    typed = unembedded.alias(place=F("pk") % keys.TURN).filter(place__lt=keys.MESSAGE, file_name="")
    # Conversations take turns, so the person's words in all of them come before most answers.
    texts = _first_batch(typed) or _first_batch(unembedded)
    if not texts:
        return False
    sent = [text.strip() or "-" for text in texts.values()]
    embedded = outgoing.embed(current.address, sent, BATCH_SECONDS, origin=Origin.of(conversation))
    with writing(conversation.account_id):
        # A passage may have been erased or rewritten meanwhile.
        now = dict(Passage.objects.filter(pk__in=texts).values_list("pk", "text"))
        Vector.objects.filter(passage__in=texts).delete()
        Vector.objects.bulk_create(
            vectors.packed(key, current.label, vector)
            for (key, text), vector in zip(texts.items(), embedded, strict=True)
            if now.get(key) == text
        )
    return True


def _first_batch(passages: QuerySet[Passage]) -> dict[int, str]:
    return dict(passages.order_by("pk").values_list("pk", "text")[:BATCH_PASSAGES])


def _unembedded(current: _Model) -> QuerySet[Passage]:
    return Passage.objects.filter(~Exists(Vector.objects.filter(passage=OuterRef("pk"), model=current.label)))


class Embedder:
    """A thread pool for embedding questions, which tracks whether the model answers in time."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(4, "question-vector")
        self._warming_up = threading.Lock()
        self._last_asked: Address | None = None
        self.answers_in_time = True

    def vector(self, address: Address, question: str, origin: Origin) -> list[float] | None:
        if address != self._last_asked:
            self._last_asked, self.answers_in_time = address, True
        if self.answers_in_time:
            with suppress(TimeoutError, ProviderError):
                return outgoing.embed(
                    address, [question], PATIENCE_SECONDS, origin=origin, run=self._briefly
                )[0]
            self.answers_in_time = False
        self.warm_up(address)
        return None

    def warm_up(self, address: Address) -> None:
        """Load the model on another thread, then test whether it answers in time."""
        if self._warming_up.acquire(blocking=False):
            threading.Thread(
                target=self._load_and_test, args=[address], name="warm-up-embedder", daemon=True
            ).start()

    def _briefly(self, request: Callable[[], list[list[float]]]) -> list[list[float]]:
        return self._threads.submit(request).result(PATIENCE_SECONDS)

    def _load_and_test(self, address: Address) -> None:
        try:
            with suppress(ProviderError):
                outgoing.embed(address, ["Hello"], BATCH_SECONDS, origin=None)
                outgoing.embed(address, ["Hello"], PATIENCE_SECONDS, origin=None)
                self.answers_in_time = True
        finally:
            self._warming_up.release()


embedder = Embedder()


def nearest_by_side(
    conversation: Conversation, question: str, *, across: bool, also: Collection[int] = ()
) -> vectors.Nearest:
    """Return the passages nearest in meaning, or none if the model is off, slow or not private enough.

    The conversations in `also` are searched with or without `across`.
    """
    current = _usable_model()
    if current and question.strip() and selection.embedding_model_for(conversation):
        index = vectors.index_of(conversation.account, current.label)
        across = across and not conversation.kept_apart
        with suppress(NoPrivateModel):
            if len(index) and (vector := embedder.vector(current.address, question, Origin.of(conversation))):
                return index.nearest(
                    vector, conversation.pk, across=across, private=conversation.private, also=also
                )
    return vectors.Nearest({}, {})
