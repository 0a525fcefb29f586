//! A few shapes, gathered as SVG and painted by resvg.

use std::fmt::Display;
use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{self, FontdbResolver, fontdb};

use crate::error::{Result, error};
use crate::xml::Element;

pub const INK: &str = "#e8ecf2";
pub const FAINT_INK: &str = "#8f9aab";
/// The width of an average letter, in font sizes.
const LETTER: f64 = 0.6;

static FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| {
    FontdbResolver::new(|| {
        let mut fonts = fontdb::Database::new();
        fonts.load_font_source(fontdb::Source::Binary(Arc::new(dejavu::sans::regular())));
        fonts
    })
});

#[derive(Debug, Clone, Copy)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub fn inset(self, x: f64, y: f64) -> Self {
        Self { x: self.x + x, y: self.y + y, width: self.width - 2.0 * x, height: self.height - 2.0 * y }
    }
}

pub struct Canvas {
    pub pixels: Pixmap,
    svg: Element,
}

impl Canvas {
    pub fn new(width: u32, height: u32) -> Result<Self> {
        let mut pixels = Pixmap::new(width, height)
            .ok_or_else(|| error!(InputLimit, "a {width}x{height} picture cannot be made"))?;
        pixels.fill(Color::from_rgba8(0x14, 0x17, 0x1d, 0xff));
        let svg = Element::new("svg")
            .with_attribute("xmlns", "http://www.w3.org/2000/svg")
            .with_attribute("font-family", "DejaVu Sans");
        Ok(Self { pixels, svg: svg.with_attribute("width", width).with_attribute("height", height) })
    }

    /// `style` is CSS.
    pub fn rect(&mut self, area: Area, radius: f64, style: impl Display) {
        let sizes = [("x", area.x), ("y", area.y), ("width", area.width), ("height", area.height), ("rx", radius)];
        self.add(
            sizes.into_iter().fold(Element::new("rect"), |rect, (name, size)| rect.with_attribute(name, size)),
            style,
        );
    }

    pub fn path(&mut self, points: &[(f64, f64)], style: impl Display) {
        let points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.add(Element::new("polyline").with_attribute("points", points.join(" ")), style);
    }

    /// One line, in the middle of the area's height, shortened to its width or left out.
    pub fn text(&mut self, area: Area, size: f64, color: &str, text: &str) {
        let room = (area.width / (size * LETTER)) as usize;
        let mut letters: Vec<_> = text.chars().map(|c| if c.is_control() { ' ' } else { c }).take(room + 1).collect();
        if letters.len() > room {
            if room < 4 {
                return;
            }
            letters.splice(room - 1.., ['…']);
        }
        let line = Element::new("text")
            .with_attribute("x", area.x)
            .with_attribute("y", area.y + area.height / 2.0 + size * 0.36);
        self.add(line.with_text(&String::from_iter(letters)), format_args!("fill:{color};font-size:{size}px"));
    }

    fn add(&mut self, shape: Element, style: impl Display) {
        self.svg.children_mut().push(shape.with_attribute("style", style));
    }

    /// The shapes over the pixels, as PNG.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        let failed = |cause: &dyn Display| error!(Internal, "the picture could not be drawn: {cause}");
        let resolvers = usvg::Resolvers { font: &*FONTS, ..usvg::Resolvers::default() };
        let tree = usvg::Tree::from_str(&self.svg.to_xml(), &usvg::Options::default(), &resolvers)
            .map_err(|cause| failed(&cause))?;
        resvg::render(&tree, Transform::identity(), &mut self.pixels.as_mut());
        self.pixels.encode_png().map_err(|cause| failed(&cause))
    }
}
