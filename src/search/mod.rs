//! Searching: the provider, joined to a server that heals itself.
