//! JSON-RPC on stdio, for the DSH plugin.
