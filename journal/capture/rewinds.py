"""Forgets the turns that the user took back in the host. They can be restored, and then stay."""

from itertools import count, takewhile

from journal.context import Context
from journal.conversations import capturing, store
from journal.conversations.model import Exchange
from journal.hosts.events import Rewind
from journal.records import lookup
from journal.records.model import Record

# The detail that says when a turn was taken back.
_TAKEN_BACK = "taken_back"
# Stands before a ref in a place's note, so that the exchange does not count as matched with a transcript's message.
_HOLDER = "@"


def take_place(ctx: Context, conversation: str, place: str, exchange: str, at: int) -> None:
    """Note where an exchange stands. If another stood there, that one and all since were taken back."""
    for name in place.split():
        if exchange in (earlier := _holders(ctx, conversation, name)):
            continue
        capturing.match_message(ctx, _key(conversation, name, len(earlier)), _HOLDER + exchange)
        if earlier:
            own = lookup.by_ref(ctx, exchange)
            before = takewhile(lambda one: one.ref != exchange, _exchanges(ctx, conversation, own.at if own else at))
            _take_back(ctx, list(before), earlier[-1], at)


def rewind(ctx: Context, conversation: str, event: Rewind, at: int) -> None:
    """Take back what the event names of the turns that had begun by then. Doing so again changes nothing."""
    turns = _exchanges(ctx, conversation, at)
    if event.place:
        firsts = _holders(ctx, conversation, event.place)[-1:]
    elif event.turns > 0 and all(one.details.get(_TAKEN_BACK) != at for one in turns):
        last = [one for one in turns if _TAKEN_BACK not in one.details and Exchange(one).request][-event.turns :]
        # Turns that were not kept would make the count reach too far back.
        firsts = [one.ref for one in last[:1] if capturing.was_on_throughout(ctx, one.at, at)]
    else:
        named = {capturing.exchange_of_message(ctx, prompt) for prompt in event.prompts}
        firsts = [one.ref for one in turns if one.ref in named]
    if firsts:
        _take_back(ctx, turns, firsts[0], at)


def _take_back(ctx: Context, turns: list[Record], first: str, at: int) -> None:
    place = next((place for place, one in enumerate(turns) if one.ref == first), None)
    if place is None or _TAKEN_BACK in turns[place].details:
        return
    from journal.records import forgetting

    for turn in (one for one in turns[place:] if _TAKEN_BACK not in one.details):
        for part in store.of_turn(ctx, turn):
            if part.type in ("subagent", "summary"):
                forgetting.forget(ctx, part)
            elif part.type == "plan" and part.at >= turns[place].at:  # it is emptied, so that another can be made
                store.put(ctx, part, "", {**part.details, "steps": []})
        forgetting.forget(ctx, store.put(ctx, turn, turn.text, {**turn.details, _TAKEN_BACK: at}))


def _exchanges(ctx: Context, conversation: str, until: int) -> list[Record]:
    return [one for one in store.records_of(ctx, conversation) if one.type == "exchange" and one.at <= until]


def _holders(ctx: Context, conversation: str, place: str) -> list[str]:
    """Return the exchanges that have stood in a place, oldest first."""
    found = (capturing.exchange_of_message(ctx, _key(conversation, place, number)) for number in count())
    return [str(holder).removeprefix(_HOLDER) for holder in takewhile(bool, found)]


def _key(conversation: str, place: str, number: int) -> str:
    return f"place {number} {conversation} {place}"
