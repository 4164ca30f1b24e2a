//! OpenCL C that is written in a scene: building it, and blaming its errors on the scene's lines.

use crate::scene::schema::Code;
use anyhow::anyhow;

/// A function whose body is the value of one key.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneFunction {
    /// The key's path, such as `forces.0.code`.
    pub key: String,
    pub code: Code,
}

impl SceneFunction {
    /// The name under which a compiler's messages refer to it.
    pub fn file_name(&self) -> String {
        format!("scene_{}", self.key.replace('.', "_"))
    }

    pub fn definition(&self, signature: &str) -> String {
        let (line, file, body) =
            (self.code.line.max(1), self.file_name(), self.code.text.trim_end());
        // Without its return, a function's result would be undefined, and silently so.
        format!(
            "#pragma clang diagnostic error \"-Wreturn-type\"\n\
             {signature} {{\n#line {line} \"{file}\"\n{body}\n}}\n"
        )
    }

    /// The line and text of the error, if this line of a build log has one in this function.
    fn complaint<'a>(&self, log_line: &'a str) -> Option<(usize, &'a str)> {
        let (_, place) = log_line.split_once(&self.file_name())?;
        let (number, rest) = place.get(1..)?.split_once([':', ')'])?;
        let text = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c));
        Some((number.parse().ok()?, text.trim_start_matches("error: ")))
    }
}

/// Rewords the error of a build that included these functions.
pub fn explain(functions: &[SceneFunction], error: anyhow::Error) -> anyhow::Error {
    let (Some(ocl_share::Error::Build { log, .. }), Some(first)) =
        (error.downcast_ref(), functions.first())
    else {
        return error;
    };
    let mut errors = log.lines().filter(|line| line.contains("error"));
    match errors
        .find_map(|line| functions.iter().find_map(|it| Some((&it.key, it.complaint(line)?))))
    {
        Some((key, (line, text))) => anyhow!("line {line}: `{key}` does not build: {text}"),
        None => {
            let keys: Vec<_> = functions.iter().map(|function| &*function.key).collect();
            let (keys, line) = (keys.join("` or `"), first.code.line.max(1));
            anyhow!("`{keys}`, from line {line}, does not build: {}", log.trim())
        }
    }
}
