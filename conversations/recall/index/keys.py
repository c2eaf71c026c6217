"""Pack and unpack a passage's primary key: conversation, turn, side and piece, from the highest bits down.

So the full-text index, which returns keys alone, is enough to rank passages and to find their neighbours.
"""

from conversations.recall.models import PIECE_BITS

SEQ_BITS = 22
MOST_PIECES = 1 << PIECE_BITS

MESSAGE = 1 << PIECE_BITS
"""Add this to a key for the next message: from a question to its answer, and from there to the next turn."""
TURN = 2 * MESSAGE
CONVERSATION = TURN << SEQ_BITS


def of_turn(conversation_id: int, seq: int) -> int:
    """The key of the question's first piece."""
    return conversation_id * CONVERSATION + seq * TURN


def of_conversation(conversation_id: int) -> tuple[int, int]:
    """Its first and last possible keys."""
    return conversation_id * CONVERSATION, (conversation_id + 1) * CONVERSATION - 1


def conversation_id(key: int) -> int:
    return key // CONVERSATION


def seq(key: int) -> int:
    return key % CONVERSATION // TURN


def turn_start(key: int) -> int:
    return key - key % TURN


def piece(key: int) -> int:
    return key % MESSAGE


def is_answer(key: int) -> bool:
    return key % TURN >= MESSAGE


def is_typed(key: int, file_name: str) -> bool:
    """Say whether a passage is the person's own words, rather than an answer or part of a file."""
    return not (file_name or is_answer(key))
