//! Fuzzes the parser that `FUZZ` names. They are private, so their layers are compiled in here.
#![no_main]
#![allow(dead_code, unused_imports, reason = "only the parsers of these layers are called")]

#[path = "../../src/bounded.rs"]
mod bounded;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/project/mod.rs"]
mod project;
#[path = "../../src/time/mod.rs"]
mod time;
#[path = "../../src/xml/mod.rs"]
mod xml;

use std::sync::LazyLock;

use project::{Project, SideFiles};
use time::{Fps, Frame, Range, TimeMap};
use xml::{Document, XmlLimits};

static PARSER: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("FUZZ").as_deref() {
    Ok("xml") => index,
    Ok("project") => |text| cut(text, None),
    Ok("subtitles") => |text| cut(include_str!("../../fixtures/projects/legacy.kdenlive"), Some(text)),
    Ok("time") => |text| _ = Fps::new(30_000, 1001).and_then(|fps| fps.parse(text)),
    _ => panic!("set FUZZ to xml, project, subtitles or time"),
});

libfuzzer_sys::fuzz_target!(|text: &str| PARSER(text));

/// Whatever is accepted is written back as it was, and once changed has the index that a fresh reading gives.
fn index(text: &str) {
    let Ok(document) = Document::parse(text.to_owned(), XmlLimits::default()) else { return };
    let mut root = document.root().to_element();
    assert_eq!(*document.write(&root).text, text);
    document.nodes().for_each(|node| drop((node.text(), node.attributes().count())));
    root.set_attribute("a", "'\"<");
    root.children_mut().reverse();
    let written = document.write(&root);
    let [changed, reread] =
        [written.clone(), written.text.into()].map(|xml| Document::parse(xml, XmlLimits::default()).unwrap());
    assert_eq!(format!("{changed:?}"), format!("{reread:?}"));
    assert_eq!(changed.root().attribute("a").unwrap(), "'\"<");
}

struct Subtitles<'a>(Option<&'a str>);

impl SideFiles for Subtitles<'_> {
    fn project_name(&self) -> &str {
        "a.kdenlive"
    }

    fn read(&self, _: Option<&str>, _: &str) -> Option<Vec<u8>> {
        self.0.map(Vec::from)
    }
}

/// Whatever opens can have its keyframes, guides and subtitles retimed, and be written.
fn cut(text: &str, subtitles: Option<&str>) {
    let Ok(mut project) = Project::read(text.to_owned().into(), XmlLimits::default(), &Subtitles(subtitles)) else {
        return;
    };
    let (map, fps) = (TimeMap::removing(Range::new(Frame(15), Frame(35))), project.fps());
    for sequence in &mut project.sequences {
        sequence.subtitles.cues().for_each(|cue| drop(cue.text()));
        sequence.retime_effects(&map, fps);
        let _ = sequence.retime_marks(|_| &map, &mut project.ids);
        for track in &mut sequence.tracks {
            track.retime_effects(&map, fps);
            track.retime_compositions(|_| &map, fps);
            track.clips.iter_mut().for_each(|clip| clip.slip(Frame(3), fps));
        }
    }
    Document::parse(
        project.write("b.kdenlive", &str::to_owned).xml.text,
        XmlLimits { depth: 200, ..Default::default() },
    )
    .unwrap();
}
