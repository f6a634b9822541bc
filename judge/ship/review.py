"""Labelling the replies of tickets on the review site."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from judge.core.case import Message
from judge.core.display import counted
from judge.core.errors import InputError
from judge.labels.items import run_items
from judge.ship.grading import SampleJudge
from judge.ship.labelling import CORRECTNESS, HEDGING, QUALITY, USEFUL
from judge.ship.reply_rules import hedges
from judge.ship.samples import sheet_sample
from judge.ship.ticket import Handling, Ticket, TicketReply


@dataclass(frozen=True, slots=True)
class TicketReview:
    size: int
    tell: Callable[[str], None]
    reviewer: str | None = None
    opens_browser: bool = True

    def __call__(self, tickets: Sequence[Ticket], judge: SampleJudge) -> None:
        """Serves the site until Ctrl-C."""
        from judge.labels.review.server import ReviewServer

        sampled = {ticket.id for ticket in sheet_sample(tickets, self.size, judge.settings)}
        asked = {
            ticket.reply_id(reply): (ticket, reply, names)
            for ticket in tickets
            for handling in ticket.handlings
            for reply in handling.replies
            if reply.text and (names := _questions(reply, handling, ticket.id in sampled))
        }
        if not asked:
            raise InputError("These tickets have no replies to label. Leave out --review to see what is missing.")
        record = judge.record_for_review([(_numbered(ticket), reply) for ticket, reply, _ in asked.values()])
        items = [
            replace(
                item, dimensions={name: one for name, one in item.dimensions.items() if name in asked[item.case][2]}
            )
            for item in run_items(record).values()
        ]
        server = ReviewServer([(record, items)], judge.runner.project, self.tell, reviewer=self.reviewer)
        count = counted(len(items), "reply", "replies")
        opening = f"{server.url}\n{count} to label, each saved at once. Press Ctrl-C to stop and see the scorecard."
        server.serve(lambda: self.tell(opening), open_browser=self.opens_browser)


def _questions(reply: TicketReply, handling: Handling, is_sampled: bool) -> set[str]:
    """Outside the sample, only whether a reply that is known to be wrong hedged."""
    names = (
        {HEDGING} if (is_sampled or (reply.wrong and reply.hedged is None)) and hedges(reply.text) is None else set()
    )
    if is_sampled:
        names |= {CORRECTNESS, QUALITY, USEFUL} if reply is handling.answer else {CORRECTNESS}
    return names


def _numbered(ticket: Ticket) -> Ticket:
    """The site shows equal conversations once, but each ticket needs a label of its own."""
    return replace(ticket, history=(Message(role="system", content=f"This is ticket {ticket.id}."), *ticket.history))
