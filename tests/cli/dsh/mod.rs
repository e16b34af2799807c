//! Tests of dsh.
