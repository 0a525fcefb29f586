//! The order of a file's top-level elements. MLT reads in one pass, so each must come before its first use.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::project::mlt::Properties;
use crate::xml::{Element, Node};

/// `root` with `services` in place of the elements that have their ids, and without those `dropped`.
/// A new service goes just before its first use, and so does an old one that would come too late.
pub fn arrange(root: Node, services: FxHashMap<String, Element>, dropped: &FxHashSet<String>) -> Element {
    let current = |old: Node| {
        let replacement = services.get(&*old.id()).filter(|new| new.node().origin() == old.origin());
        replacement.map_or_else(|| old.to_element(), Clone::clone)
    };
    let kept: Vec<_> = root.children().filter(|old| !dropped.contains(&*old.id())).map(current).collect();
    let mut unplaced: FxHashMap<_, _> = services.values().chain(&kept).map(|it| (it.id(), it)).collect();

    let mut placed = Vec::with_capacity(kept.len());
    for element in &kept {
        if unplaced.remove(&element.id()).is_none() && is_service(element) {
            continue;
        }
        if element.node().is_untouched() {
            placed.push(element.clone());
            continue;
        }
        let mut waiting = vec![(element, element.node().children())];
        while let Some((user, references)) = waiting.last_mut() {
            let is_reference = |child: &Node| matches!(child.name(), "entry" | "track");
            match references.filter(is_reference).find_map(|reference| unplaced.remove(&*reference.target())) {
                Some(needed) => waiting.push((needed, needed.node().children())),
                None => {
                    placed.push((*user).clone());
                    waiting.pop();
                }
            }
        }
    }
    let mut root = root.to_element();
    root.replace_children(|_| true, placed, &[]);
    root
}

fn is_service(element: &Element) -> bool {
    matches!(element.node().name(), "producer" | "chain" | "playlist" | "tractor") && !element.id().is_empty()
}
