//! Making a group.

use rustc_hash::FxHashSet;

use super::changes::Subject;
use super::editor::Editor;
use crate::error::{Result, ensure};
use crate::project::{GroupId, Place};

/// Deeper than this, the stored JSON could not be read back.
const MAX_DEPTH: usize = 50;

impl Editor<'_> {
    /// Groups clips, with their partners and the groups that they are in, unless they are together already.
    pub fn group(&mut self, clips: &[Place]) -> Result<Option<GroupId>> {
        let root = |editor: &Self, place: Place| editor.clip(place).group.map(|it| editor.timeline().root_group(it));
        let together = |&a: &Place, &b: &Place| {
            let shares_group = root(self, a).is_some() && root(self, a) == root(self, b);
            a == b || shares_group || self.clip(a).link.is_some_and(|link| self.clip(b).link == Some(link))
        };
        if clips.iter().all(|clip| together(clip, &clips[0])) {
            return Ok(None);
        }
        let group = self.project.ids.next();
        let links: FxHashSet<_> = clips.iter().filter_map(|clip| self.clip(*clip).link).collect();
        let partners = self.timeline().clips().filter(|(_, clip)| clip.link.is_some_and(|link| links.contains(&link)));
        let partners: Vec<_> = partners.map(|(place, _)| place).collect();
        for &place in clips.iter().chain(&partners) {
            match root(self, place) {
                None => self.clip_mut(place).group = Some(group),
                Some(root) if root != group => drop(self.timeline_mut().group_parents.insert(root, group)),
                Some(_) => {}
            }
        }
        ensure!(
            self.timeline().group_depth() <= MAX_DEPTH,
            InputLimit,
            "groups would nest deeper than {MAX_DEPTH} levels"
        );
        let first = self.clip(clips[0]).id;
        self.note(Subject::Groups, format_args!("{group} was made, around {first}"));
        Ok(Some(group))
    }
}
