//! The Model Context Protocol on stdio.
