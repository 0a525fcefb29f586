use std::cell::Cell;

use reqwest::Method;

use super::{Daemon, Value, json, op, ranges};

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

#[track_caller]
pub fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is no integer"))
}

/// Empty for what is absent.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether two clips are halves of one recording, which may have several sounds.
pub fn are_linked(a: &Value, b: &Value) -> bool {
    let linked = &a["linkedClipId"];
    !linked.is_null() && a["id"] != b["id"] && (b["id"] == *linked || [&a["id"], linked].contains(&&b["linkedClipId"]))
}

/// A session over REST that keeps track of its revision.
pub struct Session<'a> {
    pub daemon: &'a Daemon,
    pub opened: Value,
    pub url: String,
    pub revision: Cell<i64>,
}

impl<'a> Session<'a> {
    pub fn new(daemon: &'a Daemon, opened: Value) -> Self {
        Self { daemon, url: format!("/v1/sessions/{}", text(&opened["sessionId"])), opened, revision: Cell::new(0) }
    }

    /// `rest` follows the session's URL.
    #[track_caller]
    pub fn get(&self, rest: &str) -> Value {
        self.daemon.get(&format!("{}{rest}", self.url))
    }

    pub fn post(&self, route: &str, mut body: Value) -> Result<Value, Value> {
        if route != "analyses" {
            body["expectedRevision"] = self.revision.get().into();
        }
        let reply = self.daemon.post(&format!("{}/{route}", self.url), body)?;
        self.revision.set(reply["revision"].as_i64().unwrap_or(self.revision.get()));
        Ok(reply)
    }

    pub fn try_apply(&self, operations: impl IntoIterator<Item = Value>) -> Result<Value, Value> {
        self.post("edits", json!({"operations": Value::from_iter(operations)}))
    }

    #[track_caller]
    pub fn apply(&self, operations: impl IntoIterator<Item = Value>) -> Value {
        self.try_apply(operations).unwrap()
    }

    /// The code with which an operation is refused, leaving all as it was.
    #[track_caller]
    pub fn refusal(&self, operation: Value) -> String {
        let before = self.info();
        let error = self.try_apply([operation]).unwrap_err();
        assert_eq!(self.info(), before);
        text(&error["code"]).to_owned()
    }

    #[track_caller]
    pub fn cut(&self, cuts: &[(i64, i64)]) -> Value {
        self.apply([op!(ripple_delete, ranges: ranges(cuts))])
    }

    #[track_caller]
    pub fn import(&self, path: &str) -> Value {
        self.post("audio", json!({"path": path})).unwrap()["sourceId"].clone()
    }

    #[track_caller]
    pub fn revert(&self, revision: i64) -> Value {
        self.post("reverts", json!({"toRevision": revision})).unwrap()
    }

    /// Saves as `name`.kdenlive, and gives that file's text.
    #[track_caller]
    pub fn save(&self, name: &str) -> String {
        let saved = self.post("saves", json!({"path": format!("{name}.kdenlive")})).unwrap();
        std::fs::read_to_string(text(&saved["path"])).unwrap()
    }

    pub fn close(&self) {
        assert_eq!(self.daemon.call(Method::DELETE, &self.url, None), Ok(json!({"closed": true})));
    }

    pub fn info(&self) -> Value {
        self.get("?limit=50000&params=true")
    }

    pub fn track(&self, label: &str) -> Value {
        list(&self.info()["tracks"]).iter().find(|track| track["label"] == label).unwrap().clone()
    }

    pub fn clips(&self, label: &str) -> Vec<Value> {
        list(&self.track(label)["clips"]).to_vec()
    }

    /// The id of a track's clip, counted from 0.
    pub fn id(&self, label: &str, index: usize) -> Value {
        self.clips(label)[index]["id"].clone()
    }

    /// The id of the source with this name.
    pub fn source(&self, name: &str) -> Value {
        list(&self.info()["media"]).iter().find(|media| media["name"] == name).unwrap()["id"].clone()
    }

    /// Each clip's start, end and first source frame.
    pub fn layout(&self, label: &str) -> Vec<(i64, i64, i64)> {
        self.clips(label).iter().map(|it| (number(&it["start"]), number(&it["end"]), number(&it["sourceIn"]))).collect()
    }

    pub fn cues(&self) -> Vec<(i64, i64, String)> {
        let cue = |cue: &Value| (number(&cue["start"]), number(&cue["end"]), text(&cue["text"]).to_owned());
        list(&self.get("/transcript?limit=50000")["cues"]).iter().map(cue).collect()
    }

    /// Every sequence, a line for each thing in it, in terms that do not depend on ids.
    pub fn outline(&self) -> Vec<String> {
        let mut sequences = list(&self.info()["sequences"]).to_vec();
        sequences.sort_by_key(|sequence| sequence["name"].to_string());
        sequences.iter().flat_map(|sequence| self.outline_of(text(&sequence["id"]))).collect()
    }

    fn outline_of(&self, sequence: &str) -> Vec<String> {
        let info = self.get(&format!("?limit=50000&sequenceId={sequence}"));
        let tracks = list(&info["tracks"]);
        let clips: Vec<_> =
            tracks.iter().flat_map(|track| list(&track["clips"]).iter().map(move |clip| (track, clip))).collect();
        let places = |field: &str, id: &Value| {
            let found = clips.iter().filter(|(_, clip)| !id.is_null() && clip[field] == *id);
            found.map(|(track, clip)| format!("{}@{}", text(&track["label"]), clip["start"])).collect::<Vec<_>>()
        };
        let mut lines = vec![format!("{} {} {}", info["duration"], info["guides"], info["effects"])];
        for track in tracks {
            let compositions = list(&track["compositions"]).iter().map(|it| [&it["effect"], &it["start"], &it["end"]]);
            let fields = ["label", "name", "locked", "muted", "effects"].map(|field| &track[field]);
            lines.push(json!([fields, compositions.collect::<Vec<_>>()]).to_string());
        }
        for (track, clip) in &clips {
            let source = list(&info["media"]).iter().find(|media| media["id"] == clip["sourceId"]).unwrap();
            let fields =
                ["start", "end", "sourceIn", "audio", "video", "speed", "timeRemap", "disabled", "mix", "effects"];
            let partner = places("id", &clip["linkedClipId"]);
            // A group of one clip, or of one pair, is no group.
            let halves = 1 + clips.iter().filter(|(_, other)| are_linked(clip, other)).count();
            let group = Some(places("groupId", &clip["groupId"])).filter(|group| group.len() > halves);
            lines.push(
                json!([track["label"], source["name"], source["texts"], fields.map(|it| &clip[it]), partner, group])
                    .to_string(),
            );
        }
        let transcript = self.get(&format!("/transcript?limit=50000&sequenceId={sequence}"));
        lines.extend(
            list(&transcript["cues"]).iter().map(|cue| json!([cue["start"], cue["end"], cue["text"]]).to_string()),
        );
        lines
    }

    /// Saves as `name`, and checks that the file opens as the same timeline, without a problem.
    #[track_caller]
    pub fn assert_round_trip(&self, name: &str) -> String {
        let saved = self.save(name);
        let reopened = self.daemon.open(name);
        assert_eq!(reopened.outline(), self.outline());
        assert_eq!(reopened.get("/validation")["problems"], json!([]));
        reopened.close();
        super::reference::assert_agrees(&saved, &self.info());
        saved
    }
}
