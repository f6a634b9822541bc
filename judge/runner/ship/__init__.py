"""Shadow mode and the ship decision. Every draft and verdict goes through an ordinary run."""
