//! Everything about SPIR-V that spvcheck needs.
