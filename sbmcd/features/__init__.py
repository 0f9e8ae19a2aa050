"""Node features and the network's inputs."""
