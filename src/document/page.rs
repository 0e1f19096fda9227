//! A report as one HTML page that needs no other file and runs no script.

use super::{Block, Document, Section};
use crate::error::Result;
use crate::event::Value;
use crate::report::Table;
use crate::wording::{counted, grouped, shortened, with_plain_quotes};

/// Nobody reads more on a page, and the workbook has them all.
const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 24;
const LONGEST_CELL: usize = 1000;
/// With more columns the type gets smaller, so that a table still fits on paper.
const WIDE_TABLE: usize = 9;
/// A short report needs no list of contents.
const FEWEST_LISTED: usize = 5;

const STYLE: &str = include_str!("../../assets/report.css");

/// Line breaks stay. Other control characters, and those that reorder text, become visible.
fn escaped(text: &str) -> String {
    let is_unfit = |c: char| {
        (c.is_control() && !"\n\r\t".contains(c)) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    quick_xml::escape::escape(text.replace(is_unfit, "\u{fffd}")).into_owned()
}

/// Nothing, for an empty text.
fn element(name: &str, class: &str, text: &str) -> String {
    match (text.trim(), class) {
        ("", _) => String::new(),
        (text, "") => format!("<{name}>{}</{name}>\n", escaped(text)),
        (text, _) => format!("<{name} class=\"{class}\">{}</{name}>\n", escaped(text)),
    }
}

pub(super) fn html(document: &Document) -> Result<String> {
    let mut page = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
        <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
        <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
        {}<style>\n{STYLE}</style>\n</head>\n<body>\n<header>\n{}{}</header>\n",
        element("title", "", &document.title),
        element("h1", "", &document.title),
        element("p", "subject", &document.subtitle),
    );
    let titled = Vec::from_iter((1..).zip(&document.sections).filter(|(_, section)| !section.title.trim().is_empty()));
    if titled.len() >= FEWEST_LISTED {
        let links = titled
            .iter()
            .map(|(number, own)| format!("<li><a href=\"#part-{number}\">{}</a></li>\n", escaped(&own.title)));
        page += &format!("<nav><ol>\n{}</ol></nav>\n", links.collect::<String>());
    }
    for (number, section) in (1..).zip(&document.sections) {
        page += &format!("<section id=\"part-{number}\">\n{}</section>\n", section_html(section)?);
    }
    Ok(page + "</body>\n</html>\n")
}

fn section_html(section: &Section) -> Result<String> {
    let mut html = element("h2", "", &section.title) + &element("p", "subject", &section.subject);
    html.extend(section.text.split("\n\n").map(|paragraph| element("p", "text", paragraph)));
    html.extend(section.problem_text().map(|problem| element("p", "problem", &problem)));
    for block in &section.blocks {
        html += &match block {
            Block::Heading(text) => element("h3", "", text),
            Block::Paragraph(text) => element("p", "text", text),
            Block::Note(text) => element("p", "note", &with_plain_quotes(text)),
            Block::Figures(figures) => {
                let each = figures.iter().map(|figure| {
                    format!("<div>{}{}</div>\n", element("dt", "", &figure.label), element("dd", "", &figure.value))
                });
                format!("<dl>\n{}</dl>\n", each.collect::<String>())
            }
            Block::Table(table) => table_html(table)?,
            Block::Data(_) => String::new(),
            Block::Picture(svg) => format!("<figure>\n{svg}</figure>\n"),
        };
    }
    Ok(html)
}

fn table_html(table: &Table) -> Result<String> {
    let (count, columns) = (table.row_count(), &table.columns()[..table.columns().len().min(MOST_COLUMNS)]);
    let mut rows = table.rows(0..MOST_ROWS)?;
    let has_total = count > 0 && table.is_total(count - 1);
    let left_out = count - rows.len();
    if has_total && left_out > 0 {
        rows.pop();
        rows.extend(table.rows(count - 1..count)?);
    }
    let classes = Vec::from_iter((0..columns.len()).map(|index| {
        let mut cells = rows.iter().map(|row| &row[index]).filter(|cell| !cell.is_null()).peekable();
        match cells.peek().copied() {
            Some(cell) if cell.as_time().is_some() => " class=\"time\"",
            Some(_) if cells.all(Value::is_figure) => " class=\"number\"",
            _ => "",
        }
    }));
    let headings =
        columns.iter().zip(&classes).map(|(column, class)| format!("<th{class}>{}</th>", escaped(&column.name)));
    let mut html = format!(
        "<div class=\"table{}\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n",
        if columns.len() > WIDE_TABLE { " wide" } else { "" },
        headings.collect::<String>()
    );
    for (index, row) in rows.iter().enumerate() {
        html += if has_total && index + 1 == rows.len() { "<tr class=\"total\">" } else { "<tr>" };
        for ((cell, column), class) in row.iter().zip(columns).zip(&classes) {
            let text = column.scale.show_neatly(cell, &table.zone);
            html += &format!("<td{class}>{}</td>", escaped(&shortened(&text, LONGEST_CELL)));
        }
        html += "</tr>\n";
    }
    let more = |count: usize, noun| (count > 0).then(|| counted(count as u64, noun));
    let missing = [more(left_out, "more row"), more(table.columns().len() - columns.len(), "more column")];
    let missing = Vec::from_iter(missing.into_iter().flatten()).join(" and ");
    let notes = [
        (count == 0).then(|| "There are no rows".to_owned()),
        (!missing.is_empty()).then(|| format!("Of {} rows. The workbook has {missing}", grouped(count as u64))),
    ];
    let notes =
        notes.iter().flatten().chain(table.caveats()).map(|note| element("p", "note", &with_plain_quotes(note)));
    Ok(html + "</tbody>\n</table></div>\n" + &notes.collect::<String>())
}
