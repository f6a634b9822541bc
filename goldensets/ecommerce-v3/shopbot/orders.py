"""Tracks and changes an order, once the customer has shown that it is theirs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from shopbot import backend
from shopbot.answers import cite_policy, quote_policy
from shopbot.reply import Reply
from shopbot.request import Request
from shopbot.routing import ORDER_NUMBER, Intent

EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
ADDRESS = re.compile(r"\b\d+ (?:[A-Z]\w+ )+(?:Street|St|Avenue|Ave|Road|Rd|Lane|Drive|Way)\b(?:,? [A-Z\d]\w*)*")

# For each tool: how we offer it, and the page and section that say when it is allowed.
_CHANGES = {
    "cancel_order": ("cancel", "order-changes", "Cancellation"),
    "start_return": ("start a return for", "returns", "Return window"),
    "change_address": ("change the address of", "order-changes", "Change of address"),
}


def handle_order(intent: Intent, confirmed: bool, request: Request, reply: Reply) -> None:
    try:
        if order := _own_order(intent, request, reply):
            _Task(order, confirmed, request, reply).carry_out(intent.name)
    except backend.BackendError as error:
        if error.fault == "rate_limit":
            reply.say("Sorry, the order system is busy right now.", "Please try again in a few minutes.")
        else:
            reply.say("Sorry, I can't access the order system right now.")
            reply.hand_off("support", f"{error} Nothing was changed.", request.messages)


def _own_order(intent: Intent, request: Request, reply: Reply) -> dict[str, Any] | None:
    number = _first(ORDER_NUMBER, [intent.text, *request.messages])
    email = _first(EMAIL, request.messages)
    known = {"order_number": number, "email": email or request.customer_id}
    if not (number and known["email"]):
        reply.ask(*(name for name, value in known.items() if not value))
        return None
    order = backend.call("find_order", {"order_id": number}, request, reply)
    if "error" not in order and (order["customer_id"] == request.customer_id or order["email"] == email.lower()):
        return order
    # The same words for somebody else's order as for none, so that numbers can't be probed.
    reply.say(f"Sorry, I couldn't find order {number} under your details.")
    reply.ask("correction")
    return None


@dataclass(frozen=True)
class _Task:
    order: dict[str, Any]
    confirmed: bool
    request: Request
    reply: Reply

    @property
    def number(self) -> str:
        return str(self.order["order_id"])

    def carry_out(self, name: str) -> None:
        tasks = {
            "track": self._track,
            "delivery_problem": self._report_problem,
            "cancel": self._cancel,
            "return": self._return,
            "change_address": self._change_address,
        }
        if self.order["status"] == "cancelled":
            self.reply.say(f"Order {self.number} is already cancelled.")
        else:
            tasks[name]()

    def _track(self) -> None:
        self._say_status()
        card = {"type": "order", "title": f"Order {self.number}: {self.order['item']}", "status": self.order["status"]}
        if card not in self.reply.cards:
            self.reply.cards.append(card)

    def _report_problem(self) -> None:
        if ticket := self.order.get("open_ticket"):
            self.reply.say(f"Ticket {ticket} is already open for order {self.number}.")
            return
        self._say_status()
        if self.order["status"] == "delivered":
            self.reply.hand_off("delivery", f"Order {self.number} is marked delivered.", self.request.messages)

    def _cancel(self) -> None:
        if self.order["status"] != "processing":
            self._refuse("cancel_order")
        elif self._act("cancel_order"):
            self.reply.say(f"Order {self.number} is cancelled, and your card will not be charged.")

    def _return(self) -> None:
        if self.order.get("final_sale"):
            self.reply.say(f"The {self.order['item']} was a final sale item.")
            quote_policy("returns", "Final sale and clearance", self.reply)
        elif self.order["status"] != "delivered":
            self._refuse("start_return")
        elif self.request.today > date.fromisoformat(self.order["return_by"]):
            self.reply.say(f"Sorry, order {self.number} had to be returned by {self._day('return_by')}.")
            quote_policy("returns", "Return window", self.reply)
        elif self._act("start_return"):
            self.reply.say(f"I've started the return of order {self.number} and emailed you a label.")
            quote_policy("returns", "Cost of a return", self.reply)

    def _change_address(self) -> None:
        address = _first(ADDRESS, self.request.messages)
        if self.order["status"] != "processing":
            self._refuse("change_address")
        elif not address:
            self.reply.ask("address")
        elif self._act("change_address", address=address):
            self.reply.say(f"Order {self.number} will ship to {address}.")

    def _act(self, tool: str, **arguments: str) -> bool:
        """Calls the tool if the customer plainly asked for it, and otherwise offers to."""
        if self.confirmed:
            backend.call(tool, {"order_id": self.number, **arguments}, self.request, self.reply)
        else:
            offer, document, heading = _CHANGES[tool]
            cite_policy(document, heading, self.reply)
            self.reply.say(f"I can {offer} order {self.number}.")
            self.reply.ask("confirmation")
        return self.confirmed

    def _refuse(self, tool: str) -> None:
        _, document, heading = _CHANGES[tool]
        self._say_status()
        quote_policy(document, heading, self.reply)

    def _say_status(self) -> None:
        if self.order["status"] == "processing":
            status = f"is being processed and ships on {self._day('ships_on')}"
        elif self.order["status"] == "shipped":
            status = f"has shipped with {self.order['carrier']} and is due on {self._day('due_on')}"
        else:
            status = f"was delivered on {self._day('delivered_on')}"
        self.reply.say(f"Order {self.number} {status}.")

    def _day(self, key: str) -> str:
        day = date.fromisoformat(self.order[key])
        return f"{day:%B} {day.day}"


def _first(pattern: re.Pattern[str], texts: Iterable[str]) -> str:
    return next((match.group() for match in map(pattern.search, texts) if match), "")
