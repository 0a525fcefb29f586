//! Finding and reading a sequence's subtitle files.

use serde_json::Value;

use super::Reader;
use crate::project::mlt::Properties;
use crate::project::problem::ProblemCode;
use crate::project::subtitles::{Format, SubtitleFile, Subtitles};
use crate::project::write::subtitles::{ACTIVE, FILE, LIST, file_name, is_subtitle_filter};
use crate::xml::Element;

impl<'a> Reader<'a> {
    pub(super) fn subtitles(&mut self, tractor: &'a Element) -> Subtitles {
        // Without its filter a sequence has no subtitles, whatever its list says.
        let Some(filter) = tractor.node().children().find(|child| is_subtitle_filter(*child)) else {
            return Subtitles::default();
        };
        let active = self.setting(tractor, ACTIVE).and_then(|number| number.parse().ok()).unwrap_or(0);
        let list = tractor.property(LIST).map_or(Ok(Vec::new()), |json| serde_json::from_str(&json));
        let list: Vec<Value> = self.readable("list of subtitles", list);
        let mut numbers: Vec<_> = list.iter().filter_map(|item| Some(item["id"].as_u64()? as usize)).collect();
        numbers.push(active);
        numbers.sort_by_key(|&number| (number != active, number));
        numbers.dedup();

        let played = filter.property(FILE).unwrap_or_default();
        let formats = if played.ends_with(".srt") { [Format::Srt, Format::Ass] } else { [Format::Ass, Format::Srt] };
        let mut files = Vec::new();
        for number in numbers {
            let name = |format| file_name(self.side_files.project_name(), self.main_bin, tractor, number, format);
            let names = formats.map(|format| (format, name(format)));
            let beside = names.iter().filter_map(|(format, name)| Some((*format, self.side_files.read(None, name)?)));
            let mut found: Vec<_> = beside.collect();
            if found.is_empty() {
                let message = format!("there is no {} beside the project, so Kdenlive shows no subtitles", names[0].1);
                self.report(ProblemCode::MissingSubtitles, message);
                // A renamed project has lost them in Kdenlive only; saving gives them their name back.
                let rescued = (number == active && played.ends_with(formats[0].extension())).then_some(&*played);
                let root = self.root.attribute("root");
                found.extend(rescued.and_then(|path| Some((formats[0], self.side_files.read(root.as_deref(), path)?))));
            }
            for (format, bytes) in found {
                let file = SubtitleFile::read(number, format, bytes, self.fps, &mut self.ids);
                if let Some(cause) = file.unreadable() {
                    self.report(ProblemCode::Unreadable, format!("a subtitle file cannot be read, as {cause}"));
                }
                files.push(file);
            }
        }
        Subtitles { files, active, hidden: filter.flag("disable"), locked: filter.flag("kdenlive:locked") }
    }
}
