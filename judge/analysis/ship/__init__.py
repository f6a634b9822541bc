"""The four numbers, for the agent and the human team, and the decision that follows from them."""
