//! Results in the form from which Python makes its `Figures`.

/// What a command prints as text, without colours, and as JSON.
pub type TextAndJson = (String, String);

pub fn text_and_json(figures: &impl kbann::present::Figures) -> TextAndJson {
    (anstream::adapter::strip_str(&figures.to_string()).to_string(), figures.json().to_string())
}
