"""What a waiting agent is asking, and answering it safely."""
