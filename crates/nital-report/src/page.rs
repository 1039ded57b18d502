//! The page that all reports share.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Scene;
use crate::figure::Figure;
use crate::palette::{Color, hex};

const PICTURE: [usize; 2] = [1100, 800];

#[derive(Default)]
pub struct Report {
    pub(crate) title: String,
    /// The finding, in a few plain sentences.
    pub finding: Vec<String>,
    pub(crate) scene: Option<Scene>,
    pub(crate) figures: Vec<Figure>,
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
}

impl TextTable {
    pub fn new(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let header = header.iter().map(|name| name.to_string()).collect();
        TextTable {
            title: title.to_owned(),
            header,
            rows: rows.into_iter().collect(),
            colors: Vec::new(),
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

impl Report {
    /// The page and its figures, each with its path in the run directory.
    pub fn files(&self, command: &str) -> Vec<(String, Vec<u8>)> {
        let drawings: Vec<String> = self.figures.iter().map(Figure::to_svg).collect();
        let picture = self.scene.as_ref().map(|scene| scene.to_png(PICTURE));
        let page = self.to_html(command, &drawings, picture.as_deref());
        let mut files = vec![("report.html".to_owned(), page.into_string().into_bytes())];
        files.extend(picture.map(|bytes| ("figures/structure.png".to_owned(), bytes)));
        for (figure, drawing) in self.figures.iter().zip(drawings) {
            files.push((format!("figures/{}.svg", figure.name), drawing.into_bytes()));
            files.push((format!("figures/{}.csv", figure.name), figure.to_csv()));
        }
        files
    }

    fn to_html(&self, command: &str, drawings: &[String], picture: Option<&[u8]>) -> Markup {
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
                    @if let (Some(scene), Some(picture)) = (&self.scene, picture) {
                        figure.scene {
                            img src=(data_url("png", picture)) alt=(scene.caption);
                            figcaption { (scene.caption) }
                        }
                    }
                    @for table in &self.tables { (table.to_html()) }
                    @if !drawings.is_empty() { h2 { "Figures" } }
                    div.figures { @for (figure, drawing) in self.figures.iter().zip(drawings) {
                        figure {
                            img src=(data_url("svg+xml", drawing)) alt=(figure.caption);
                            figcaption { (figure.caption) }
                        }
                    } }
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
