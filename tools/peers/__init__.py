"""Real Kafka, Kafka Connect and Debezium on loopback, for tools/test-peers and tools/bench."""
