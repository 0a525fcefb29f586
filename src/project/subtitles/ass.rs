//! Advanced SubStation files, which Kdenlive has written since 24.12.

use super::srt::{Piece, WORD_JOINER, pieces};
use super::{TimedText, Wording, seconds, with_line_feeds};

const EVENT_FORMAT: &str = "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text";

/// The text before and after the events, and the events.
pub fn parse(text: &str) -> Result<((String, String), Vec<TimedText>), String> {
    let (mut head, mut tail, mut events) = (String::new(), String::new(), Vec::new());
    let (mut in_events, mut past_events) = (false, false);
    for (index, line) in with_line_feeds(text).lines().enumerate() {
        let trimmed = line.trim_start_matches('\u{feff}').trim();
        if trimmed.starts_with('[') {
            past_events |= in_events;
            in_events = trimmed.eq_ignore_ascii_case("[events]");
        }
        if in_events && (trimmed.starts_with("Dialogue:") || trimmed.starts_with("Comment:")) {
            events.push(event(line).ok_or_else(|| format!("line {} is not an event with two times", index + 1))?);
        } else if !(in_events && trimmed.is_empty()) {
            if past_events && tail.is_empty() {
                tail.push('\n');
            }
            if past_events { &mut tail } else { &mut head }.extend([line, "\n"]);
        }
    }
    if !(in_events || past_events) {
        head += &format!("\n[Events]\n{EVENT_FORMAT}\n");
    }
    Ok(((head, tail), events))
}

fn event(line: &str) -> Option<TimedText> {
    let fields: Vec<_> = line.splitn(10, ',').collect();
    let [first, start, end, styling @ .., text] = <[&str; 10]>::try_from(fields).ok()?;
    Some(TimedText {
        start: seconds(start)?,
        end: seconds(end)?,
        layer: first.split_once(':')?.1.trim().parse().unwrap_or(0),
        times: format!("{start},{end}"),
        before_times: format!("{first},"),
        after_times: format!(",{},", styling.join(",")),
        text: text.to_owned(),
    })
}

pub fn first_style(head: &str) -> &str {
    let names = || head.lines().filter_map(|line| Some(line.strip_prefix("Style:")?.split(',').next()?.trim()));
    names().find(|name| *name == "Default").or_else(|| names().next()).unwrap_or("Default")
}

/// What stands before and after the times of a new event.
pub fn new_fields(style: &str) -> (String, String) {
    ("Dialogue: 0,".to_owned(), format!(",{style},,0,0,0,,"))
}

/// White text with a dark outline, at the bottom.
pub fn empty_file((width, height): (u32, u32)) -> String {
    let size = (width.min(height) / 18).max(8);
    let (outline, margin) = (size.div_ceil(20), size * 2 / 3);
    format!(
        "[Script Info]\nScriptType: v4.00+\nPlayResX: {width}\nPlayResY: {height}\nWrapStyle: 0\n\
         ScaledBorderAndShadow: yes\n\n\
         [Kdenlive Extradata]\nMaxLayer: 0\nDefaultStyles: Default\n\n\
         [V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, \
         Bold, Italic, Underline, StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, \
         Alignment, MarginL, MarginR, MarginV, Encoding\n\
         Style: Default,Sans,{size},&H00FFFFFF,&H000000FF,&H00000000,&H00000000,0,0,0,0,100,100,0,0,1,{outline},0,2,\
         {margin},{margin},{margin},1\n\n\
         [Events]\n{EVENT_FORMAT}\n"
    )
}

pub fn encode(wording: Wording) -> String {
    // ASS cannot escape a backslash, but an invisible character after it ends any command.
    let literal = |text: &str| {
        text.replace('\\', &format!("\\{WORD_JOINER}")).replace('{', "\\{").replace('}', "\\}").replace('\n', "\\N")
    };
    let piece = |piece| match piece {
        Piece::Text(text) => literal(&text),
        Piece::Emphasis { letter, on } => format!("{{\\{letter}{}}}", u8::from(on)),
        Piece::Override(commands) => commands.to_owned(),
    };
    match wording {
        Wording::Plain(text) => literal(text),
        Wording::Tagged(text) => pieces(text).map(piece).collect(),
    }
}

pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text.chars();
    while let Some(c) = rest.next() {
        let escaped = match (c, rest.clone().next()) {
            ('\\', Some('N' | 'n')) => '\n',
            ('\\', Some('h')) => ' ',
            ('\\', Some(brace @ ('{' | '}'))) => brace,
            ('\\', Some(WORD_JOINER)) => '\\',
            ('{', _) if let Some((_, after)) = rest.as_str().split_once('}') => {
                rest = after.chars();
                continue;
            }
            _ => {
                plain.push(c);
                continue;
            }
        };
        plain.push(escaped);
        rest.next();
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_is_never_a_command() {
        let text = "{\\b1}C:\\New, \\h\nDialogue: 0";
        let encoded = encode(Wording::Plain(text));
        assert_eq!(encoded, "\\{\\\u{2060}b1\\}C:\\\u{2060}New, \\\u{2060}h\\NDialogue: 0");
        assert_eq!(plain(&encoded), text);
    }

    #[test]
    fn every_line_end_reads_the_same() {
        let file = empty_file((640, 360)) + "Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,One\n";
        assert_eq!(parse(&file).unwrap().1.len(), 1);
        for end in ["\r\n", "\r"] {
            assert_eq!(parse(&file.replace('\n', end)), parse(&file));
        }
    }

    #[test]
    fn tags_become_styles() {
        let encoded = encode(Wording::Tagged("{\\an8}<v Host><i>1 < 2</i> &amp; <font color=red>3</font>"));
        assert_eq!(encoded, "{\\an8}{\\i1}1 < 2{\\i0} & 3");
        assert_eq!(plain(&encoded), "1 < 2 & 3");
    }
}
