"""Tickets as people hand them over: tables, or what Zendesk, Intercom and Freshdesk export, in files, folders or zips.

Each helpdesk is a module that knows its records by their shape and adds them to one `Account`.
"""

from judge.formats.helpdesks.reader import TicketFiles, read_ticket_files

__all__ = ["TicketFiles", "read_ticket_files"]
