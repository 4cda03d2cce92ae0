"""How long tests take: the durations file, recorded results, and their upkeep."""
