//! The real editor as the judge: it must open what we write without a word, save the same timeline,
//! and play the same frames.

mod cuts;
mod recipes;
mod verbs;
