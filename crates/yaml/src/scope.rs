//! What `${name}` means at one point of a pipeline, and where its relative paths lead.

use std::path::{Component, Path, PathBuf};

use stages::{Result, options::suggestion};

use crate::{Node, Place};

/// One value of an option or a variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    /// Whether, as a path, it starts from the working folder and not from the pipeline's.
    pub from_working_folder: bool,
}

impl Word {
    pub fn resolved(path: &Path) -> Self {
        Self { text: path.to_string_lossy().into_owned(), from_working_folder: true }
    }
}

#[derive(Clone, Debug)]
pub struct Scope {
    /// The folder of the pipeline file.
    folder: PathBuf,
    names: Vec<(String, Vec<Word>)>,
    is_literal: bool,
}

impl Scope {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), names: Vec::new(), is_literal: false }
    }

    /// For values that come from no pipeline, in which `${` is only text.
    pub fn literal() -> Self {
        Self { is_literal: true, ..Self::new(Path::new("")) }
    }

    /// A later definition hides an earlier one.
    pub fn define(&mut self, name: &str, words: Vec<Word>) {
        self.names.push((name.to_owned(), words));
    }

    /// The values of a node, with every `${name}` replaced. A name with several values gives a value for each.
    pub fn expand(&self, node: &Node) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        for item in node.items() {
            words.append(&mut self.substitute(item.text()?, &item.place)?);
        }
        Ok(words)
    }

    fn substitute(&self, text: &str, place: &Place) -> Result<Vec<Word>> {
        let Some((before, rest)) = text.split_once("${").filter(|_| !self.is_literal) else {
            return Ok(vec![Word { text: text.to_owned(), from_working_folder: place.on_command_line }]);
        };
        let (name, after) = rest.split_once('}').ok_or_else(|| place.error("a `${` has no closing `}`"))?;
        let (values, endings) = (self.look_up(name.trim(), place)?, self.substitute(after, place)?);
        let joined = |value: &Word, ending: &Word| Word {
            text: format!("{before}{}{}", value.text, ending.text),
            from_working_folder: place.on_command_line || before.is_empty() && value.from_working_folder,
        };
        Ok(values.iter().flat_map(|value| endings.iter().map(|ending| joined(value, ending))).collect())
    }

    fn look_up(&self, name: &str, place: &Place) -> Result<Vec<Word>> {
        if let Some((_, words)) = self.names.iter().rfind(|known| known.0 == name) {
            return Ok(words.clone());
        }
        if let Some(name) = name.strip_suffix(".stem") {
            let stem = |word: &Word| {
                let stem =
                    Path::new(word.text.strip_suffix(".gz").unwrap_or(&word.text)).file_stem().unwrap_or_default();
                Word { text: stem.to_string_lossy().into_owned(), from_working_folder: false }
            };
            return Ok(self.look_up(name, place)?.iter().map(stem).collect());
        }
        let known: Vec<&str> = self.names.iter().map(|known| known.0.as_str()).collect();
        let hint = suggestion(name, &known);
        Err(place.error(format!("{name} is not a param, a for-each name of this step, or an earlier step{hint}")))
    }

    /// The word as a path from the working folder.
    pub fn path(&self, word: &Word) -> PathBuf {
        let (mut folder, mut parts) = (self.base(word).to_owned(), Path::new(&word.text).components().peekable());
        // `pipelines/../data` reads better as `data`, and is the same place unless `pipelines` is a link.
        while parts.peek() == Some(&Component::ParentDir) && folder.file_name().is_some() && !folder.is_symlink() {
            folder.pop();
            parts.next();
        }
        folder.extend(parts);
        if folder.as_os_str().is_empty() { ".".into() } else { folder }
    }

    fn base(&self, word: &Word) -> &Path {
        if word.from_working_folder { Path::new("") } else { &self.folder }
    }

    /// The files that a word with `*` or `?` matches, in the order that a shell would give them; else its one path.
    pub fn matching_paths(&self, word: &Word, place: &Place) -> Result<Vec<PathBuf>> {
        let path = self.path(word);
        if !is_pattern(word) || path.exists() {
            return Ok(vec![path]);
        }
        let pattern = Path::new(&glob::Pattern::escape(&self.base(word).to_string_lossy())).join(&word.text);
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let matches = glob::glob_with(&pattern.to_string_lossy(), options).map_err(|error| place.error(error))?;
        let paths: Vec<PathBuf> = matches.collect::<Result<_, _>>().map_err(|error| place.error(error))?;
        if paths.is_empty() { Err(place.error(format!("no file matches {}", path.display()))) } else { Ok(paths) }
    }
}

pub fn is_pattern(word: &Word) -> bool {
    word.text.contains(['*', '?'])
}
