//! The client of SearXNG's JSON API.
