//! Groups as the file stores them: trees whose leaves name a track and a first frame.
//! In the model each item knows its link and its group, so nothing can dangle; the trees are derived.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Deserialize;

use super::clip::Clip;
use super::ids::{GroupId, Ids, LinkId};
use super::sequence::Sequence;
use super::track::TrackKind;
use crate::time::Frame;

const SUBTITLE_TRACK: i64 = -2;

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    #[serde(default, borrow)]
    children: Vec<Stored<'a>>,
    #[serde(default, borrow)]
    leaf: Cow<'a, str>,
    #[serde(default, borrow)]
    data: Cow<'a, str>,
}

#[derive(Clone, Copy)]
enum Item {
    Clip { track: usize, index: usize },
    Composition { track: usize, index: usize },
    Cue(usize),
}

/// Puts each item of `sequence` in its group. Returns the leaves that name no item.
pub fn read(sequence: &mut Sequence, json: &str, ids: &mut Ids) -> serde_json::Result<Vec<String>> {
    let trees: Vec<Stored> = serde_json::from_str(json)?;
    if trees.is_empty() {
        return Ok(Vec::new());
    }
    let slot = |clip: &Clip| Slot { start: clip.start, link: None, group: None };
    let slots = sequence.tracks.iter().map(|track| track.clips.leaves().flatten().map(slot).collect()).collect();
    let mut reader = Reader { sequence, slots, ids, dangling: Vec::new() };
    for tree in &trees {
        reader.join(tree, None);
    }
    let Reader { slots, dangling, .. } = reader;
    for (track, slots) in sequence.tracks.iter_mut().zip(slots) {
        for (clip, slot) in track.clips.leaves_mut().flatten().zip(slots) {
            (clip.link, clip.group) = (slot.link, slot.group);
        }
    }
    Ok(dangling)
}

struct Reader<'a> {
    sequence: &'a mut Sequence,
    /// For each track's clips. A flat list is several times as quick to search and to fill, once for every leaf.
    slots: Vec<Vec<Slot>>,
    ids: &'a mut Ids,
    dangling: Vec<String>,
}

struct Slot {
    start: Frame,
    link: Option<LinkId>,
    group: Option<GroupId>,
}

impl Reader<'_> {
    fn join(&mut self, node: &Stored, group: Option<GroupId>) {
        if node.kind == "Leaf" {
            match self.find(node) {
                Some(item) => self.put(item, None, group),
                None => self.dangling.push(format!("{} at {}", node.leaf, node.data)),
            }
        } else if let Some(halves) = self.halves(node) {
            let link = self.ids.next();
            for half in halves {
                self.put(half, Some(link), group);
            }
        } else {
            let inner = self.ids.next();
            self.sequence.group_parents.extend(group.map(|outer| (inner, outer)));
            for child in &node.children {
                self.join(child, Some(inner));
            }
        }
    }

    /// A picture and its sound or, for a recording with several audio streams, its sounds.
    fn halves(&self, node: &Stored) -> Option<Vec<Item>> {
        if node.kind != "AVSplit" || !(2..=self.slots.len()).contains(&node.children.len()) {
            return None;
        }
        let halves = node.children.iter().map(|leaf| self.find(leaf)).collect::<Option<Vec<_>>>()?;
        let track = |half: &Item| if let Item::Clip { track, .. } = half { Some(*track) } else { None };
        let is_apart =
            |(index, half)| track(half).is_some() && halves[..index].iter().all(|it| track(it) != track(half));
        let pictures = halves.iter().filter_map(track).filter(|it| self.sequence.tracks[*it].kind == TrackKind::Video);
        (pictures.count() <= 1 && halves.iter().enumerate().all(is_apart)).then_some(halves)
    }

    /// The item that a leaf names, unless an earlier leaf has taken it.
    fn find(&self, leaf: &Stored) -> Option<Item> {
        let mut fields = leaf.data.split(':');
        let (track, start) = (fields.next()?, Frame(fields.next()?.parse().ok()?));
        if leaf.leaf == "subtitle" {
            let layer = fields.next().and_then(|layer| layer.parse().ok()).unwrap_or(0);
            return self.sequence.subtitles.find_ungrouped(start, layer).map(Item::Cue);
        }
        let track: usize = track.parse().ok()?;
        if leaf.leaf == "composition" {
            let compositions = &self.sequence.tracks.get(track)?.compositions;
            let index = compositions.binary_search_by_key(&start, |it| it.range.start).ok()?;
            return compositions[index].group.is_none().then_some(Item::Composition { track, index });
        }
        let slots = self.slots.get(track)?;
        let first = slots.partition_point(|slot| slot.start < start);
        let mut starting = slots[first..].iter().take_while(|slot| slot.start == start);
        let free = starting.position(|slot| slot.link.is_none() && slot.group.is_none())?;
        Some(Item::Clip { track, index: first + free })
    }

    fn put(&mut self, item: Item, link: Option<LinkId>, group: Option<GroupId>) {
        match item {
            Item::Clip { track, index } => {
                let slot = &mut self.slots[track][index];
                (slot.link, slot.group) = (link, group);
            }
            Item::Composition { track, index } => self.sequence.tracks[track].compositions[index].group = group,
            Item::Cue(index) => self.sequence.subtitles.set_group(index, group),
        }
    }
}

/// A group or a member of one, as it will be written.
#[derive(PartialEq)]
pub enum Tree {
    Leaf { kind: &'static str, track: i64, start: Frame, layer: i64 },
    Pair(Vec<Tree>),
    Group(Vec<Tree>),
}

/// The groups of `sequence`. One that is left with a single member dissolves.
pub fn trees(sequence: &Sequence) -> Vec<Tree> {
    let mut members = BTreeMap::<Option<GroupId>, Vec<Tree>>::new();
    let mut linked = Vec::new();
    let leaf = |kind, track: usize, start| Tree::Leaf { kind, track: track as i64, start, layer: -1 };
    let mut add = |group: Option<GroupId>, tree: Tree| {
        if group.is_some() || !matches!(tree, Tree::Leaf { .. }) {
            members.entry(group).or_default().push(tree);
        }
    };
    for (place, clip) in sequence.clips() {
        match clip.link {
            Some(link) => linked.push((link, place.track, clip.start, clip.group)),
            None => add(clip.group, leaf("clip", place.track, clip.start)),
        }
    }
    // Each track's links are mostly in order, which this sort makes use of.
    linked.sort();
    for halves in linked.chunk_by(|a, b| a.0 == b.0) {
        let leaves = halves.iter().map(|&(_, track, start, _)| leaf("clip", track, start)).collect();
        if let Some(tree) = gathered(leaves, Tree::Pair) {
            add(halves[0].3, tree);
        }
    }
    for (number, track) in sequence.tracks.iter().enumerate() {
        for composition in &track.compositions {
            add(composition.group, leaf("composition", number, composition.range.start));
        }
    }
    for cue in sequence.subtitles.cues() {
        let (start, layer) = (cue.range.start, cue.layer.into());
        add(cue.group, Tree::Leaf { kind: "subtitle", track: SUBTITLE_TRACK, start, layer });
    }

    // Deepest first, so that each group is whole before it joins its parent.
    let mut groups: Vec<_> = members.keys().flatten().flat_map(|&group| sequence.enclosing(group)).collect();
    groups.sort_by_cached_key(|&group| (std::cmp::Reverse(sequence.enclosing(group).count()), group));
    groups.dedup();
    for group in groups {
        let tree = gathered(members.remove(&Some(group)).unwrap_or_default(), Tree::Group);
        members.entry(sequence.group_parents.get(&group).copied()).or_default().extend(tree);
    }
    let mut roots = members.remove(&None).unwrap_or_default();
    roots.retain(|root| !matches!(root, Tree::Leaf { .. }));
    roots
}

pub fn leaf_count(trees: &[Tree]) -> usize {
    let count = |tree: &Tree| match tree {
        Tree::Leaf { .. } => 1,
        Tree::Pair(members) | Tree::Group(members) => leaf_count(members),
    };
    trees.iter().map(count).sum()
}

fn gathered(mut members: Vec<Tree>, group: fn(Vec<Tree>) -> Tree) -> Option<Tree> {
    if members.len() > 1 { Some(group(members)) } else { members.pop() }
}

/// One group to a line. Files from before subtitle layers have leaves without one, and keep to that.
pub fn json(trees: &[Tree], stored: &str) -> String {
    let first_leaf = stored.split_once("\"data\"").and_then(|(_, rest)| rest.split('"').nth(1));
    let with_layers = first_leaf.is_none_or(|data| data.split(':').count() > 2);
    let mut json = String::from("[");
    for (index, tree) in trees.iter().enumerate() {
        json += if index == 0 { "\n    " } else { ",\n    " };
        write_tree(&mut json, tree, with_layers);
    }
    json + "\n]\n"
}

fn write_tree(json: &mut String, tree: &Tree, with_layers: bool) {
    let (kind, children) = match tree {
        Tree::Pair(children) => ("AVSplit", children),
        Tree::Group(children) => ("Normal", children),
        Tree::Leaf { kind, track, start, layer } => {
            let _ = write!(json, r#"{{"data": "{track}:{start}"#);
            if with_layers || *layer > 0 {
                let _ = write!(json, ":{layer}");
            }
            return json.extend([r#"", "leaf": ""#, kind, r#"", "type": "Leaf"}"#]);
        }
    };
    json.push_str(r#"{"children": ["#);
    for (index, child) in children.iter().enumerate() {
        json.push_str(if index == 0 { "" } else { ", " });
        write_tree(json, child, with_layers);
    }
    json.extend([r#"], "type": ""#, kind, r#""}"#]);
}
