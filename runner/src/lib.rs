//! A test runner for SPIR-V transforms.
