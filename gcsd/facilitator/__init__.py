"""From a dialogue to the next facilitator turn: engines and safety."""
