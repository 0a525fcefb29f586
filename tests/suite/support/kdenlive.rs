//! The real Kdenlive, through `tests/editor/editor.py`.

use std::path::PathBuf;
use std::process::Command;

use super::{Daemon, Folder, Session, repository, run};

fn editor(folder: &Folder) -> Command {
    let mut command = Command::new(repository("tests/editor/editor.py"));
    command.current_dir(folder.path(""));
    command
}

/// The editor's data folder.
pub fn data(folder: &Folder) -> PathBuf {
    String::from_utf8(run(editor(folder).arg("data"))).unwrap().trim().into()
}

/// A daemon that knows the editor's own effects.
pub fn daemon() -> Daemon {
    let folder = Folder::new();

    Daemon::spawn(folder.command().env("KDENLIVE_MCP_KDENLIVE_DATA", data(&folder)), &folder)
}

/// Opens `name` in the editor and saves it as `name`-resaved. Fails on any dialog or repair.
pub fn resave<'a>(daemon: &'a Daemon, name: &str, options: &[&str]) -> Result<Session<'a>, String> {
    let resaved = format!("{name}-resaved");
    let paths = [name, &resaved].map(|name| daemon.folder.path(&format!("{name}.kdenlive")));
    let attempt = || editor(&daemon.folder).arg("resave").args(&paths).args(options).output().unwrap();
    let folder = paths[0].parent().unwrap();
    let files = || daemon.folder.names(folder.to_str().unwrap());
    let before = files();
    let mut output = attempt();
    // Very rarely the editor crashes on a file that it otherwise opens. A file that crashes it twice is at fault.
    if output.stderr.ends_with(b"the editor crashed\n") {
        eprintln!("the editor crashed on {name}, and is tried again");
        let made = files().into_iter().filter(|file| !before.contains(file));
        made.for_each(|file| drop(std::fs::remove_file(folder.join(file))));
        output = attempt();
    }
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let repairs = paths.map(|path| std::fs::read_to_string(path).unwrap().matches("Errors found when opening").count());
    if repairs[1] > repairs[0] { Err("the editor noted repairs".to_owned()) } else { Ok(daemon.open(&resaved)) }
}

/// The lines of two outlines that the other lacks.
pub fn differences(ours: &[String], theirs: &[String]) -> Vec<String> {
    let only = |these: &[String], those: &[String], mark| {
        these.iter().filter(|line| !those.contains(line)).map(|line| format!("{mark} {line}")).collect::<Vec<_>>()
    };
    [only(ours, theirs, '-'), only(theirs, ours, '+')].concat()
}

/// Checks that the editor opens the saved file `name` without a word, and saves the same timelines.
#[track_caller]
pub fn assert_accepts(daemon: &Daemon, name: &str) {
    let theirs = resave(daemon, name, &[]).unwrap().outline();
    assert_eq!(differences(&daemon.open(name).outline(), &theirs), [""; 0]);
}

/// The editor's own render. That takes only stock profiles and no subtitles, so a fixture goes as 720p.
pub fn render(folder: &Folder, name: &str) -> PathBuf {
    let (project, target) = (format!("{name}-stock.kdenlive"), folder.path(&format!("{name}.mp4")));
    let stock =
        "<property name=\"kdenlive:docproperties.profile\">atsc_720p_25</property><property name=\"xml_retain\">";
    folder.write(&project, folder.read(&format!("{name}.kdenlive")).replace("<property name=\"xml_retain\">", stock));
    run(editor(folder).args(["run", "kdenlive", "--render"]).arg(folder.path(&project)).arg(&target));
    target
}

/// A lossless render by the editor's MLT, of the file as it stands.
pub fn play(folder: &Folder, name: &str) -> PathBuf {
    let mut melt = editor(folder);
    melt.args(["run", "melt", "-quiet", &format!("{name}.kdenlive"), "-consumer", &format!("avformat:{name}.mkv")]);
    run(melt.args(["vcodec=ffv1", "acodec=pcm_s16le", "ar=48000", "real_time=-1"]));
    folder.path(&format!("{name}.mkv"))
}
