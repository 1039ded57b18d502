//! The page that all reports share.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Scene;
use crate::figure::Figure;
use crate::palette::{Color, hex};
use crate::still::Still;

const PICTURE: [usize; 2] = [1100, 800];
const THUMBNAIL: [usize; 2] = [640, 320];

#[derive(Default)]
pub struct Report {
    pub(crate) title: String,
    /// The finding, in a few plain sentences.
    pub finding: Vec<String>,
    pub(crate) scene: Option<Scene>,
    /// Small pictures, each with the stem of its file and its caption.
    pub(crate) gallery: Vec<(String, String, Still)>,
    pub(crate) figures: Vec<Figure>,
    /// Figures that are folded away at first.
    pub(crate) appendix: Vec<Figure>,
    /// The first is short enough for a terminal.
    pub tables: Vec<TextTable>,
    pub(crate) methods: Vec<String>,
    pub(crate) citations: Vec<&'static str>,
}

#[derive(Default)]
pub struct TextTable {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// A swatch for each row, or none.
    pub(crate) colors: Vec<Color>,
    /// The point of the scene that each row is about, or none.
    pub(crate) places: Vec<nital_core::Vector>,
}

impl TextTable {
    pub fn new(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let header = header.iter().map(|name| name.to_string()).collect();
        TextTable {
            title: title.to_owned(),
            header,
            rows: rows.into_iter().collect(),
            ..TextTable::default()
        }
    }

    /// Whether a column holds numbers, which are aligned to the right.
    fn is_numeric(&self, column: usize) -> bool {
        self.rows
            .iter()
            .all(|row| row[column].chars().all(|c| c.is_ascii_digit() || "+-−.,%e".contains(c)))
    }

    fn to_html(&self) -> Markup {
        let numeric: Vec<bool> =
            (0..self.header.len()).map(|column| self.is_numeric(column)).collect();
        html! {
            h2 { (self.title) }
            div.scroll { table {
                thead { tr { @for (name, &numeric) in self.header.iter().zip(&numeric) { th.number[numeric] { (name) } } } }
                tbody { @for (index, row) in self.rows.iter().enumerate() { tr {
                    @for (column, cell) in row.iter().enumerate() { td.number[numeric[column]] {
                        @if let (0, Some(&color)) = (column, self.colors.get(index)) {
                            span.swatch style={ "background:" (hex(color)) } {}
                        }
                        (cell)
                    } }
                } } }
            } }
        }
    }
}

impl std::fmt::Display for TextTable {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width =
            |column: usize| lines().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let layout: Vec<_> =
            (0..self.header.len()).map(|column| (width(column), self.is_numeric(column))).collect();
        for row in lines() {
            let pad = |(cell, &(width, numeric)): (&String, _)| {
                if numeric { format!("{cell:>width$}") } else { format!("{cell:width$}") }
            };
            writeln!(
                out,
                "{}",
                row.iter().zip(&layout).map(pad).collect::<Vec<_>>().join("  ").trim_end()
            )?;
        }
        Ok(())
    }
}

fn data_url(kind: &str, bytes: impl AsRef<[u8]>) -> String {
    format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes))
}

/// Files for the run directory, each with its path there.
type Files = Vec<(String, Vec<u8>)>;

fn show_figures(figures: &[Figure], files: &mut Files) -> Markup {
    let show = |figure: &Figure| {
        let drawing = figure.to_svg();
        let markup = html! { figure { img src=(data_url("svg+xml", &drawing)) alt=(figure.caption); figcaption { (figure.caption) } } };
        files.push((format!("figures/{}.svg", figure.name), drawing.into_bytes()));
        files.push((format!("figures/{}.csv", figure.name), figure.to_csv()));
        markup
    };
    html! { div.figures { @for figure in figures.iter().map(show) { (figure) } } }
}

fn show_picture(name: &str, caption: &str, picture: Vec<u8>, files: &mut Files) -> Markup {
    let markup = html! { figure { img src=(data_url("png", &picture)) alt=(caption); figcaption { (caption) } } };
    files.push((format!("figures/{name}.png"), picture));
    markup
}

impl Report {
    /// This report with all of another after it, but for its title.
    pub fn join(mut self, mut other: Report) -> Report {
        self.finding.append(&mut other.finding);
        self.scene = self.scene.or(other.scene.take());
        self.gallery.append(&mut other.gallery);
        self.appendix.append(&mut other.appendix);
        self.tables.append(&mut other.tables);
        self.methods.append(&mut other.methods);
        self.citations.append(&mut other.citations);
        self.citations.dedup();
        self.with_figures_of(other)
    }

    pub fn with_figures_of(mut self, other: Report) -> Report {
        self.figures.extend(other.figures);
        self
    }

    /// The page and its figures.
    pub fn files(&self, command: &str) -> Files {
        let mut files = Vec::new();
        let page = self.to_html(command, &mut files);
        files.push(("report.html".to_owned(), page.into_string().into_bytes()));
        files
    }

    fn to_html(&self, command: &str, files: &mut Files) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("../assets/page.css"))) }
                }
                body {
                    h1 { (self.title) }
                    p.finding { (self.finding.join(" ")) }
                    div.scene { @if let Some(scene) = &self.scene { (show_picture("structure", &scene.caption, scene.to_png(PICTURE), files)) } }
                    @for table in &self.tables { (table.to_html()) }
                    @if !self.gallery.is_empty() {
                        h2 { "Gallery" }
                        div.gallery { @for (name, caption, still) in &self.gallery { (show_picture(name, caption, still.to_png(THUMBNAIL), files)) } }
                    }
                    @if !self.figures.is_empty() { h2 { "Figures" } (show_figures(&self.figures, files)) }
                    @if !self.appendix.is_empty() {
                        details { summary { (self.appendix.len()) " more figures" } (show_figures(&self.appendix, files)) }
                    }
                    h2 { "Methods" }
                    @for paragraph in &self.methods { p { (paragraph) } }
                    ul { @for citation in &self.citations { li { (citation) } } }
                    p { "Made by nital " (env!("CARGO_PKG_VERSION")) " with:" }
                    pre { (command) }
                }
            }
        }
    }
}
