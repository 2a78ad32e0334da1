"""Reading what a server sends back: odd replies, streams and failures."""
