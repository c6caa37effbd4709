"""Each peer is a script that runs in the peers' own environment. `benchmarks.peers.running` starts them."""
