//! What a worksheet has and a CSV file does not: merged cells, and cells that have types of their own.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::scratch::Scratch;

/// A sheet of these rows, with `|` between cells. As in a spreadsheet, an apostrophe makes a cell text.
fn workbook(rows: &[&str], merges: &[&str]) -> Vec<u8> {
    let cell = |place: String, cell: &str| match cell.as_bytes() {
        [] => String::new(),
        [b'#', ..] => format!(r#"<c r="{place}" t="e"><v>{cell}</v></c>"#),
        [b'=', ..] => format!(r#"<c r="{place}"><f>{}</f></c>"#, &cell[1..]),
        [b'0'..=b'9', ..] => format!(r#"<c r="{place}"><v>{cell}</v></c>"#),
        _ => format!(r#"<c r="{place}" t="inlineStr"><is><t>{}</t></is></c>"#, cell.trim_start_matches('\'')),
    };
    let row = |(cells, row): (&&str, usize)| {
        let cells: String =
            cells.split('|').zip('A'..).map(|(own, column)| cell(format!("{column}{row}"), own)).collect();
        format!(r#"<row r="{row}">{cells}</row>"#)
    };
    let rows: String = rows.iter().zip(1..).map(row).collect();
    let merges: String = merges.iter().map(|range| format!(r#"<mergeCell ref="{range}"/>"#)).collect();
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind: &str, target: &str| {
        format!(r#"<Relationships><Relationship Id="r1" Type="{kinds}/{kind}" Target="{target}"/></Relationships>"#)
    };
    let sheets = r#"<sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets>"#;
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "s.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{kinds}">{sheets}</workbook>"#)),
        ("xl/s.xml", format!("<worksheet><sheetData>{rows}</sheetData><mergeCells>{merges}</mergeCells></worksheet>")),
    ] {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn scratch(rows: &[&str], merges: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.rules", "input area: {N, ..}. input x: number. output y: bool. y if area = N and x > 6.");
    scratch.write("t.xlsx", workbook(rows, merges));
    scratch
}

#[test]
fn a_merged_cell_has_its_value_in_each_of_its_rows() {
    let cases: [(&[&str], &[&str]); 7] = [
        (&["area|x", "N|5", "|7", "S|9"], &["A2:A3"]),
        (&["area|x", "N|5", "|7", "S|9"], &["A2:A3", "A4:A1048576"]),
        (&["Sales", "area||x", "N||5", "||7", "S||9"], &["A1:C1", "A2:B2", "A3:B4"]),
        (&["area|Sales", "|x|z", "N|5", "|7", "S|9"], &["A1:A2", "B1:C1", "A3:A4"]),
        (&["area|x|Notes", "||a|b", "N|5", "N|7", "S|9"], &["A1:A2", "B1:B2", "C1:D1"]),
        (&["area|x", "N|5", "", "|7", "", "S|9"], &["A2:A5", "B2:B3", "B4:B5"]),
        (&["id|area|x", "a|N|5", "b||7", "c|S|9", "Total||21", "Source: us"], &["B2:B3", "A5:B5", "A6:C6"]),
    ];
    for (rows, merges) in cases {
        let answers = scratch(rows, merges).ok("predict t.rules t.xlsx --keep area,x");
        assert_eq!(answers, "y,area,x\nfalse,N,5\ntrue,N,7\nfalse,S,9\n", "{rows:?}");
    }
    let error = scratch(&["area|x", "N|5"], &["A1:B2", "A1:B2"]).fails("predict t.rules t.xlsx");
    assert!(error.contains("its merged cells overlap"), "{error}");
}

#[test]
fn an_error_or_an_uncalculated_formula_is_no_value_of_an_open_category() {
    for (cell, cause) in [("#N/A", "a spreadsheet's error"), ("#SPILL!", "a spreadsheet's error"), ("=A2", "a formula")]
    {
        let error = scratch(&["area|x", "N|5", &format!("{cell}|7")], &[]).fails("predict t.rules t.xlsx");
        assert!(error.contains(&format!("row 3, column `area`: `{cell}` is {cause}")), "{error}");
    }
    assert_eq!(scratch(&["area|x", "'=A2|7"], &[]).ok("predict t.rules t.xlsx"), "y\nfalse\n");
}

#[test]
fn only_a_sheets_text_can_have_a_thousands_point() {
    for rows in [["area|x|z", "N|'1.500|'0,5", "N|'2.500|1"], ["area|x|z", "N|'1.500|1", "N|700|1"]] {
        let scratch = scratch(&rows, &[]);
        let error = scratch.fails("predict t.rules t.xlsx");
        assert!(error.contains("row 2, column `x`: `1.500` could be 1.5 or 1500"), "{error}");
        assert_eq!(scratch.ok("predict t.rules t.xlsx --decimal comma"), "y\ntrue\ntrue\n");
    }
    assert_eq!(scratch(&["area|x|z", "N|1.125|'0,5"], &[]).ok("predict t.rules t.xlsx"), "y\nfalse\n");
}
