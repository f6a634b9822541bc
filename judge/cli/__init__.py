"""One thin module per command: parse, wire, print, exit."""
