//! Writes cells of comma-separated output. The caller puts the commas and line ends between them.

/// Writes a name or a declared value as it is, between quotes if it needs them.
pub fn write_cell(out: &mut Vec<u8>, text: impl AsRef<[u8]>) {
    write_after(out, b"", text.as_ref());
}

pub fn write_after(out: &mut Vec<u8>, prefix: &[u8], text: &[u8]) {
    // Some spreadsheets split at semicolons and tabs too.
    if !text.iter().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t')) {
        out.extend_from_slice(prefix);
        return out.extend_from_slice(text);
    }
    write_quoted(out, prefix, text);
}

pub fn write_quoted(out: &mut Vec<u8>, prefix: &[u8], text: &[u8]) {
    out.push(b'"');
    out.extend_from_slice(prefix);
    for &byte in text {
        out.push(byte);
        if byte == b'"' {
            out.push(byte);
        }
    }
    out.push(b'"');
}
