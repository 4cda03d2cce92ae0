"""The algorithm that keeps tests with a costly set-up together. Start at `algorithm`."""
