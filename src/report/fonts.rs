//! The font for a piece of text: the embedded one, or an installed one that has its script.

use std::sync::{LazyLock, Mutex, PoisonError};

use ab_glyph::{Font, FontRef};
use fontdb::{Database, FaceInfo, Style, Weight};
use plotters::style::{FontStyle, register_font};

use crate::sorting;

const EMBEDDED: &str = "sans-serif";

/// A font that plotters knows.
struct Registered {
    family: &'static str,
    font: FontRef<'static>,
}

struct Fonts {
    registered: Vec<Registered>,
    /// Letters that no installed font has, so that they are not looked for again.
    lacking: Vec<char>,
}

static FONTS: LazyLock<Mutex<Fonts>> = LazyLock::new(|| {
    let registered = Vec::from_iter(Registered::new(EMBEDDED, dejavu::sans::regular()));
    Mutex::new(Fonts {
        registered,
        lacking: Vec::new(),
    })
});

static INSTALLED: LazyLock<Database> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    fonts
});

impl Registered {
    fn new(family: &'static str, bytes: &'static [u8]) -> Option<Self> {
        register_font(family, FontStyle::Normal, bytes).ok()?;
        Some(Self {
            family,
            font: FontRef::try_from_slice(bytes).ok()?,
        })
    }
}

fn has(font: &FontRef, letter: char) -> bool {
    font.glyph_id(letter).0 != 0
}

pub(super) fn family_for(text: &str) -> &'static str {
    let mut fonts = FONTS.lock().unwrap_or_else(PoisonError::into_inner);
    let is_wanted = |letter: &char| !letter.is_control() && !fonts.lacking.contains(letter);
    let letters: Vec<char> = text.chars().filter(is_wanted).collect();
    let shows_all = |font: &FontRef| letters.iter().all(|&letter| has(font, letter));
    if let Some(known) = fonts.registered.iter().find(|known| shows_all(&known.font)) {
        return known.family;
    }
    let Some(found) = installed(shows_all) else {
        let embedded = &fonts.registered[0].font;
        let lacking = Vec::from_iter(
            letters
                .iter()
                .copied()
                .filter(|&letter| !has(embedded, letter)),
        );
        fonts.lacking.extend(lacking);
        return EMBEDDED;
    };
    let family = found.family;
    fonts.registered.push(found);
    family
}

/// plotters keeps a font for ever, and reads only the first face of a file.
fn installed(suits: impl Fn(&FontRef) -> bool) -> Option<Registered> {
    let mut faces: Vec<&FaceInfo> = INSTALLED
        .faces()
        .filter(|face| face.index == 0 && face.style == Style::Normal)
        .collect();
    sorting::by_key(&mut faces, |face| {
        let name = &face.post_script_name;
        let is_plain = ["Sans", "Gothic"].iter().any(|word| name.contains(word));
        (
            face.weight.0.abs_diff(Weight::NORMAL.0),
            !is_plain,
            face.monospaced,
            name,
        )
    });
    faces.into_iter().find_map(|face| {
        let copy = |bytes: &[u8], _| {
            FontRef::try_from_slice(bytes)
                .ok()
                .filter(&suits)
                .map(|_| bytes.to_vec())
        };
        let bytes = INSTALLED.with_face_data(face.id, copy)??;
        Registered::new(face.post_script_name.clone().leak(), bytes.leak())
    })
}
