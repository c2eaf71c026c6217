"""What an import left in an account, as plain values."""

from tests.support.log_contents import exchanges_of, turns, visible


def rows(account):
    """The exchanges that each row of the list opens at."""
    return [exchanges_of(each) for each in visible(account) if not each.superseded]


def path(conversation):
    """The words on show, in the form that `exports.tree` takes."""
    return " ".join(word for pair in exchanges_of(conversation) for word in pair if word)


def paths(account):
    """Every version's path, with a star before each that its row opens at."""
    return sorted(("" if each.superseded else "*") + path(each) for each in visible(account))


def attempts(conversation):
    return [[reply.text for reply in turn.replies.order_by("attempt")] for turn in turns(conversation)]
