//! Listing, probing and switching engines, and their outgoing proxy.
