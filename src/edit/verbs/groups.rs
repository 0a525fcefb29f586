//! Groups: clips that move together.

use super::prelude::*;
use crate::project::GroupId;

/// Groups clips, with their linked partners and the groups that they are in.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GroupClips {
    clip_ids: List<String, 1_000>,
}

impl Operation for GroupClips {
    const NAME: &str = "group_clips";
    const EXAMPLE: &str = r#"{"clipIds": ["clip1", "clip2"]}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let halves = self.clip_ids.iter().map(|id| editor.editable_pair(id, None));
        let places = halves.collect::<Result<Vec<_>>>()?.concat();
        let group = editor.group(&places)?;
        let group =
            group.ok_or_else(|| error!(InvalidArgument, "clipIds: give clips that are not together already"))?;
        Ok(format!("Grouped {} clips as {group}", places.len()))
    }
}

/// Dissolves the group that a clip is in, inner groups too; A/V pairs stay linked. For a clip in no
/// group, parts it from its linked partner.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UngroupClips {
    clip_id: String,
}

impl Operation for UngroupClips {
    const NAME: &str = "ungroup_clips";
    const EXAMPLE: &str = r#"{"clipId": "clip1"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let pair = editor.editable_pair(&self.clip_id, None)?;
        let (before, described) = (editor.timeline().clone(), editor.describe(pair[0]));
        let Some(root) = editor.clip(pair[0]).group.map(|group| before.root_group(group)) else {
            ensure!(pair.len() > 1, InvalidArgument, "clipId: {described} is neither grouped nor linked");
            pair.into_iter().for_each(|half| editor.clip_mut(half).link = None);
            return Ok(format!("Unlinked {described} from its partner"));
        };
        let dissolved = |group: GroupId| before.root_group(group) == root;
        for (place, _) in before.clips().filter(|(_, clip)| clip.group.is_some_and(dissolved)) {
            editor.clip_mut(place).group = None;
        }
        let timeline = editor.timeline_mut();
        for composition in timeline.tracks.iter_mut().flat_map(|track| track.compositions.iter_mut()) {
            composition.group = composition.group.filter(|group| !dissolved(*group));
        }
        timeline.subtitles.ungroup(dissolved);
        editor.note(Subject::Groups, format_args!("{root} went"));
        Ok(format!("Dissolved the group of {described}"))
    }
}
