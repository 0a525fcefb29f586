//! Frames side by side, each with its label.

use resvg::tiny_skia::{IntSize, Pixmap, PixmapPaint, Transform};

use super::canvas::{Area, Canvas, INK};
use crate::error::{Result, error};

const GAP: u32 = 6;
const CAPTION: u32 = 22;

fn columns(count: usize) -> u32 {
    (count as f64).sqrt().ceil().max(1.0) as u32
}

/// The longer side of each of `count` frames, on a sheet whose longer side is about `side`.
pub fn tile_side(count: usize, side: u32) -> u32 {
    side / columns(count)
}

/// Each frame is rows of RGBA pixels. A single one is given bare.
pub fn contact_sheet(frames: Vec<(String, Vec<u8>)>, (width, height): (u32, u32)) -> Result<Vec<u8>> {
    let (count, columns) = (frames.len() as u32, columns(frames.len()));
    let (gap, caption) = if count > 1 { (GAP, CAPTION) } else { (0, 0) };
    let cell = (width + gap, height + caption + gap);
    let mut canvas = Canvas::new(gap + columns * cell.0, gap + count.div_ceil(columns) * cell.1)?;
    for (index, (label, mut rgba)) in (0..).zip(frames) {
        // What is transparent is black in a render.
        for [red, green, blue, alpha] in rgba.as_chunks_mut().0 {
            [red, green, blue].into_iter().for_each(|part| *part = (u16::from(*part) * u16::from(*alpha) / 255) as u8);
            *alpha = u8::MAX;
        }
        let tile = IntSize::from_wh(width, height).and_then(|size| Pixmap::from_vec(rgba, size));
        let tile = tile.ok_or_else(|| error!(Internal, "a frame is not {width}x{height}"))?;
        let (x, y) = (gap + index % columns * cell.0, gap + index / columns * cell.1);
        canvas.pixels.draw_pixmap(
            x as i32,
            y as i32,
            tile.as_ref(),
            &PixmapPaint::default(),
            Transform::identity(),
            None,
        );
        if caption > 0 {
            let below =
                Area { x: f64::from(x + 2), y: f64::from(y + height), width: width.into(), height: caption.into() };
            canvas.text(below, 12.0, INK, &label);
        }
    }
    canvas.finish()
}
