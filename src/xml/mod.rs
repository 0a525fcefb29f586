//! XML that keeps its bytes. Knows nothing of MLT.
//!
//! A [`Document`] is the source text and a flat index of spans. An [`Element`] is a cheap handle
//! that points into it until it is changed; writing one copies whatever was not.

mod element;
mod index;
mod node;
mod text;
mod writer;

pub use element::Element;
pub use index::{Document, Xml, XmlLimits};
pub use node::Node;

#[cfg(test)]
mod tests;
