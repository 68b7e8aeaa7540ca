"""What Node, its packages and the test runners do when JavaScript calls them."""
