//! Valid shaders from a seed, and valid mutants of a module. `spvcheck fuzz` is built on both.
//!
//! ```
//! use spvcheck_engine::generate::{self, Config, Feature};
//! use spvcheck_engine::verify::verify;
//!
//! let mut config = Config::default();
//! config.features = vec![Feature::Images, Feature::NarrowIntegers];
//! let shader = generate::module(7, &config);
//! assert!(verify(&shader).is_empty());
//!
//! let mutant = generate::mutant(&shader, 1).expect("the shader has code to change");
//! assert!(verify(&mutant).is_empty());
//! assert_ne!(mutant.to_words(), shader.to_words());
//! ```
//!
//! One release always gives the same result for a seed. Another release may give another.

mod config;
mod features;
mod mutate;
mod shader;

pub use config::Config;
pub use features::Feature;
pub use mutate::mutant;
pub use shader::{assembly, module};
