//! A FileCheck-style matcher over plain text.
