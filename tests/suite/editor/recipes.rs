//! The manual's recipes, run as they are written.

use crate::support::film::{self, Picture, pictures};
use crate::support::kdenlive::{self, assert_accepts};
use crate::support::sound::{self, rms, strength};
use crate::support::*;

fn with_footage() -> Daemon {
    let daemon = Daemon::start();
    for (from, to) in [("counter.mp4", "beach.mp4"), ("other.mp4", "city.mp4")] {
        std::fs::copy(daemon.folder.path(from), daemon.folder.path(to)).unwrap();
    }
    daemon
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_assemble() {
    let daemon = with_footage();
    assert_eq!(recipe::follow(&daemon, "Assemble")["timeline_view"], "image/png");
    assert_accepts(&daemon, "film");
    let rendered = kdenlive::render(&daemon.folder, "film");
    let (frames, heard) = (pictures(&rendered), film::sound(&rendered));
    assert_eq!((frames.len(), frames[89].number(), frames[110].number()), (200, 89, 535));
    let red = |frame: usize| frames[frame].pixel(5, 80)[0];
    assert!(red(89) + 20 < red(100) && red(100) + 20 < red(110), "the shots do not mix");
    let has_title = |frame: usize| (60..100).any(|x| frames[frame].pixel(x, 77)[0] > 120);
    assert!(has_title(40) && !has_title(80) && frames[10].number() == 10 && frames[199].brightness() < 3.0);
    assert!(
        strength(&heard, 220.0, 20..80) > 0.015
            && strength(&heard, 440.0, 20..80) > 0.05
            && strength(&heard, 880.0, 120..170) > 0.05
    );
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_template() {
    let daemon = with_footage();
    daemon.folder.write("template.kdenlive", std::fs::read(repository("fixtures/sample/sample.kdenlive")).unwrap());
    recipe::follow(&daemon, "Fill a template");
    assert_accepts(&daemon, "episode-2");
    assert!(daemon.folder.read("episode-2-resaved.kdenlive").contains("Episode 2"));
    let numbers: Vec<_> =
        pictures(&kdenlive::render(&daemon.folder, "episode-2")).iter().map(Picture::number).collect();
    assert_eq!(numbers, (500..650).chain(125..250).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_rescue() {
    let daemon = Daemon::start();
    let folder = &daemon.folder;
    folder.write("moved.kdenlive", folder.read("sources.kdenlive").replace("<mlt ", "<mlt root=\"D:/film\" "));
    for (name, now) in
        [("counter.mp4", "backup/day 1/take.mp4"), ("other.mp4", "backup/other.mp4"), ("still.png", "backup/still.png")]
    {
        folder.write(now, std::fs::read(folder.path(name)).unwrap());
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    assert_eq!(recipe::follow(&daemon, "Rescue")["project_validate"]["valid"], false);
    assert_accepts(&daemon, "rescued");
}

/// Saves talk.kdenlive: three sentences over noise and a counter. Gives the frames of each, and of all.
fn talk(daemon: &Daemon) -> (Vec<std::ops::Range<usize>>, usize) {
    let (mut samples, spoken) =
        sound::speech(&["Six fish swim fast.", "Let me start again.", "That's the last of it."]);
    sound::add_noise(&mut samples, -55.0);
    sound::write_wav(&daemon.folder.path("voice.wav"), &samples, 2, 16);
    let session = crate::hearing::with_sound(daemon, "voice.wav");
    let counter = &session.post("media", json!({"paths": ["counter.mp4"]})).unwrap()["sources"][0]["sourceId"];
    session.apply([op!(insert_clip, trackId: "V1", sourceId: counter, at: 0, linked: false)]);
    session.save("talk");
    (spoken, samples.len() / sound::FRAME)
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_dead_air() {
    let daemon = Daemon::start();
    let (spoken, length) = talk(&daemon);
    assert_eq!(recipe::follow(&daemon, "Remove dead air")["timeline_analyze"]["count"], 4);
    assert_accepts(&daemon, "tight");
    let rendered = kdenlive::render(&daemon.folder, "tight");
    let (frames, heard, original) =
        (pictures(&rendered), film::sound(&rendered), film::sound(&daemon.folder.path("voice.wav")));
    let energy = |samples: &[f32], frames: usize| rms(samples, 0..frames).powi(2) * frames as f64;
    assert!(frames.len() <= spoken.iter().map(|it| it.len() + 12).sum(), "{} frames are left", frames.len());
    assert!((energy(&heard, frames.len()) / energy(&original, length) - 1.0).abs() < 0.05);
    assert!(spoken[..2].iter().cloned().flatten().all(|frame| frames.iter().any(|it| it.number() == frame)));
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_music() {
    let daemon = Daemon::start();
    let (spoken, _) = talk(&daemon);
    recipe::follow(&daemon, "Put music");
    assert_accepts(&daemon, "scored");
    // With the voice muted, what is left to measure is the music.
    let session = daemon.open("scored");
    session.apply([op!(set_track, trackId: "A1", muted: true)]);
    session.save("music");
    let heard = film::sound(&kdenlive::render(&daemon.folder, "music"));
    for speech in &spoken {
        let ratio = rms(&heard, speech.start + 2..speech.end - 2) / rms(&heard, speech.end + 15..speech.end + 35);
        assert!((20.0 * ratio.log10() + 12.0).abs() < 0.3, "{ratio}");
    }
}

#[test]
#[ignore = "needs Kdenlive"]
fn recipe_transcript() {
    let daemon = Daemon::start();
    let (spoken, length) = talk(&daemon);
    let clock = |frame: usize| format!("00:00:{:02},{:03}", frame / 25, frame % 25 * 40);
    let cues = spoken
        .iter()
        .zip(["One", "Let me start\nagain.", "Three"])
        .map(|(it, words)| format!("{} --> {}\n{words}\n\n", clock(it.start), clock(it.end)));
    daemon.folder.write("talk.srt", cues.collect::<String>());
    assert_eq!(recipe::follow(&daemon, "Cut by transcript")["job_status"]["state"], "done");
    assert_accepts(&daemon, "final");
    let (frames, heard) = (pictures(&daemon.folder.path("final.mp4")), film::sound(&daemon.folder.path("final.mp4")));
    assert_eq!((frames.len(), frames[spoken[1].start].number()), (length - spoken[1].len(), spoken[1].end));
    assert!(rms(&heard, spoken[0].end + 2..spoken[2].start - spoken[1].len() - 2) < 0.004);
    let has_subtitle = |frame: usize| (70..90).any(|x| (80..88).any(|y| frames[frame].pixel(x, y)[0] > 90));
    assert!(has_subtitle(spoken[0].start) && !has_subtitle(spoken[0].end) && !has_subtitle(spoken[1].start));
}
