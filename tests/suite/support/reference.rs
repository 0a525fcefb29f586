//! A second reader of project files, on xml-rs, that shares no code with the product.

use std::collections::HashSet;

use xml::reader::{EventReader, XmlEvent};

use super::{Value, list, number};

#[derive(Debug, Default)]
pub struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    text: String,
}

impl Element {
    pub fn parse(xml: &str) -> Self {
        // xml-rs wants every prefix declared.
        let xml = xml.replacen("<mlt", "<mlt xmlns:kdenlive='k'", 1);
        let mut open = vec![Self::default()];
        for event in EventReader::from_str(&xml) {
            match event.unwrap() {
                XmlEvent::StartElement { name, attributes, .. } => {
                    let attributes = attributes.into_iter().map(|it| (it.name.local_name, it.value)).collect();
                    open.push(Self { name: name.local_name, attributes, ..Self::default() });
                }
                XmlEvent::Characters(text) | XmlEvent::CData(text) => open.last_mut().unwrap().text += &text,
                XmlEvent::EndElement { .. } => {
                    let done = open.pop().unwrap();
                    open.last_mut().unwrap().children.push(done);
                }
                _ => {}
            }
        }
        open.remove(0).children.remove(0)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(found, _)| found == name).map(|(_, value)| &**value)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.all("property").find(|it| it.attribute("name") == Some(name)).map(|it| &*it.text)
    }

    pub fn descendants(&self) -> Vec<&Self> {
        self.children.iter().flat_map(|child| [vec![child], child.descendants()].concat()).collect()
    }

    /// What one of the root's descendants points at.
    pub fn target(&self, reference: &Self) -> &Self {
        self.children.iter().find(|it| it.attribute("id") == reference.attribute("producer")).unwrap()
    }

    /// The active sequence, of the root.
    pub fn timeline(&self) -> &Self {
        let last = self.all("tractor").last().unwrap();
        if last.property("kdenlive:projectTractor").is_some() {
            self.target(last.all("track").next().unwrap())
        } else {
            last
        }
    }

    /// An attribute as a frame, given the root.
    pub fn frame(&self, attribute: &str, root: &Self) -> i64 {
        let profile = root.all("profile").next().unwrap();
        let [numerator, denominator] =
            ["frame_rate_num", "frame_rate_den"].map(|it| profile.attribute(it).unwrap().parse::<f64>().unwrap());
        let (fps, time) = (numerator / denominator, self.attribute(attribute).unwrap_or("0"));
        match *time.split(':').map(|field| field.replace(',', ".").parse::<f64>().unwrap()).collect::<Vec<_>>() {
            [hours, minutes, seconds] => {
                (fps * hours * 3600.0).floor() + (fps * minutes * 60.0).floor() + (fps * seconds).round_ties_even()
            }
            [frames] => frames,
            _ => panic!("{time}"),
        }
        .round() as i64
    }
}

/// Checks that the active sequence of a file has the clips and mixes of `info`.
#[track_caller]
pub fn assert_agrees(xml: &str, info: &Value) {
    let root = Element::parse(xml);
    let mut defined = HashSet::new();
    for service in &root.children {
        for used in service.descendants().iter().filter_map(|it| it.attribute("producer")) {
            assert!(defined.contains(used), "{used} is used before it is defined");
        }
        defined.extend(service.attribute("id"));
    }
    for (member, track) in root.timeline().all("track").skip(1).zip(list(&info["tracks"])) {
        let (tractor, mut clips) = (root.target(member), Vec::new());
        for playlist in tractor.all("track").map(|lane| root.target(lane)) {
            playlist.children.iter().fold(0, |at, item| match &*item.name {
                "blank" => at + item.frame("length", &root),
                "entry" => {
                    let (first, last) = (item.frame("in", &root), item.frame("out", &root));
                    clips.push([at, at + last + 1 - first, first]);
                    at + last + 1 - first
                }
                _ => at,
            });
        }
        let mut mixes: Vec<_> =
            tractor.all("transition").map(|it| ["in", "out"].map(|end| it.frame(end, &root))).collect();
        let mut listed: Vec<_> = list(&track["clips"])
            .iter()
            .map(|it| ["start", "end", "sourceIn"].map(|field| number(&it[field])))
            .collect();
        let mixed = list(&track["clips"]).iter().filter_map(|clip| clip.get("mix"));
        let listed_mixes: Vec<_> = mixed.map(|mix| ["start", "end"].map(|field| number(&mix[field]))).collect();
        clips.sort_unstable();
        listed.sort_unstable();
        mixes.sort_unstable();
        assert_eq!((clips, mixes), (listed, listed_mixes), "on {}", track["label"]);
    }
}
