: first
block # at:top
