"""Pure logic that turns plans for one target into cues."""
