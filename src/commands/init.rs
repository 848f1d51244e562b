//! `init`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tributary_service::{Started, start_configuration};

use crate::render::Out;

const SAMPLE: &[u8] = include_bytes!("../../examples/shop.db");

pub(super) fn run(path: &Path, url: Option<&str>, sample: bool, out: &mut Out) -> Result<()> {
    let Started { is_addition, files, source, password_origin, missing_file, has_defaults } =
        start_configuration(path, url, sample.then_some(SAMPLE))?;
    let files: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
    let origin = password_origin.map(|origin| format!(", with the password from {origin}"));
    let origin = origin.unwrap_or_default();
    if let Some(file) = missing_file {
        out.warn(format_args!(
            "there is no file {}, so this source can't be synced yet",
            file.display()
        ));
    }
    let program = &out.program;
    let line = match &source {
        Some(source) if is_addition => {
            let secret = files.get(1).map(|file| format!(" and wrote {file}")).unwrap_or_default();
            let inherits = if has_defaults { " It inherits [defaults]." } else { "" };
            format!(
                "Added the source {source} to {}{secret}{origin}.{inherits} Next: {program} sync {source}",
                path.display()
            )
        }
        None if !sample => format!("Wrote {}. Add a source with: {program} init URL", files[0]),
        _ => format!("Wrote {}{origin}. Next: {program} sync", files.join(" and ")),
    };
    Ok(out.either(&json!({ "files": files, "source": source }), line)?)
}
