//! Reads a module tree, and names its mutants.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::take;
use std::path::{Path, PathBuf};

use morphrank_matrix::{Mutant, limited};
use proc_macro2::TokenStream;
use siphasher::sip::SipHasher13;

use crate::exclusions::{NamePatterns, skipped_lines};
use crate::modules::ModuleFile;
use crate::outline::{Home, Mutation, SourceFile};
use crate::sameness::is_plainly_same;
use crate::walk::{Found, Walk};
use crate::{Operator, OperatorSet, limits};

/// These options decide which mutants a file has.
#[derive(Clone, Debug)]
pub struct Options {
    pub operators: OperatorSet,
    /// Calls to functions or methods of these names are left alone, with their arguments.
    pub skip_calls: Vec<String>,
    /// These expressions are returned as `Err(...)` from functions that return a `Result`.
    pub error_values: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            operators: OperatorSet::default(),
            skip_calls: vec!["with_capacity".to_owned()],
            error_values: Vec::new(),
        }
    }
}

/// These are the program's files and their mutants.
#[derive(Debug, Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
    pub mutations: Vec<Mutation>,
    /// There is one line for each file that was skipped.
    pub warnings: Vec<String>,
}

/// Holds the program's files, and those that were found but get no mutants.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    pub sources: Sources,
    /// Only tests compile these files. The paths are canonical.
    pub test_files: HashSet<PathBuf>,
    /// These files could not be parsed, or lie outside the workspace. The paths are canonical.
    pub unread_files: HashSet<PathBuf>,
}

/// Follows `mod` declarations from `crate_roots`. Files outside `workspace_root`, which must be
/// canonical, are left alone.
pub fn discover(workspace_root: &Path, crate_roots: &[PathBuf], options: &Options) -> Sources {
    discover_in(workspace_root, &[], crate_roots, options).sources
}

/// Does what [`discover`] does, but also takes files in `other_folders`, which must be canonical.
pub fn discover_in(
    workspace_root: &Path,
    other_folders: &[PathBuf],
    crate_roots: &[PathBuf],
    options: &Options,
) -> Discovery {
    let name_of = |path: &Path| {
        let is_taken =
            path.starts_with(workspace_root) || other_folders.iter().any(|it| path.starts_with(it));
        let mut bases = workspace_root.ancestors().enumerate().filter(|_| is_taken);
        let (ups, rest) = bases.find_map(|(ups, it)| Some((ups, path.strip_prefix(it).ok()?)))?;
        Some("../".repeat(ups) + &rest.to_string_lossy().replace('\\', "/"))
    };
    limits::on_parser_stack(|| walk_tree(name_of, crate_roots, options))
}

fn walk_tree(
    name_of: impl Fn(&Path) -> Option<String>,
    crate_roots: &[PathBuf],
    options: &Options,
) -> Discovery {
    let (mut sources, mut unread_files) = (Sources::default(), HashSet::new());
    let (mut seen, mut of_tests) = (HashSet::new(), Vec::new());
    let as_root = |path: &PathBuf| ModuleFile {
        path: path.clone(),
        owns_folder: true,
        skipped: false,
    };
    let mut queue: VecDeque<ModuleFile> = crate_roots.iter().map(as_root).collect();
    while let Some(module) = queue.pop_front() {
        let real_path = module.path.canonicalize().unwrap_or(module.path.clone());
        if !seen.insert(real_path.clone()) {
            continue;
        }
        let Some(path) = name_of(&real_path) else {
            let path = real_path.display();
            let warning = format!("{path} is not mutated: it lies outside the workspace");
            sources.warnings.push(warning);
            unread_files.insert(real_path);
            continue;
        };
        let (text, tree) = match parse(&real_path) {
            Ok(parsed) => parsed,
            Err(cause) => {
                let warning = format!("{path} and its submodules are not mutated: {cause}");
                sources.warnings.push(warning);
                unread_files.insert(real_path);
                continue;
            }
        };
        let walk = Walk::over(&tree, &text, options, module.skipped);
        queue.extend(walk.modules.iter().filter_map(|it| module.resolve(it)));
        of_tests.extend(walk.test_modules.iter().filter_map(|it| module.resolve(it)));
        let file = SourceFile {
            path,
            functions: walk.functions,
            constants: walk.constants,
            conditions: walk.conditions,
            text: text.clone(),
        };
        add_file(&mut sources, file, walk.found, options);
    }
    Discovery {
        sources,
        test_files: follow_tests(of_tests, options),
        unread_files,
    }
}

fn follow_tests(mut pending: Vec<ModuleFile>, options: &Options) -> HashSet<PathBuf> {
    let mut files = HashSet::new();
    while let Some(module) = pending.pop() {
        if files.insert(module.path.canonicalize().unwrap_or(module.path.clone()))
            && let Ok((text, tree)) = parse(&module.path)
        {
            let declared = Walk::modules_of_tests(&tree, &text, options);
            pending.extend(declared.iter().filter_map(|it| module.resolve(it)));
        }
    }
    files
}

/// Mutants are left out only once all have their ids, so that leaving one out changes no other's.
fn add_file(sources: &mut Sources, file: SourceFile, mut found: Vec<Found>, options: &Options) {
    // That preset promises exactly the mutants of cargo-mutants.
    let keeps_same = options.operators.to_string() == "cargo-mutants";
    let excluded = Vec::from_iter(found.iter_mut().map(|it| take(&mut it.excluded_names)));
    let (skipped, mut patterns) = (skipped_lines(&file.text, lex), NamePatterns::default());
    let named = name_mutants(&file, sources.files.len(), found);
    for (mutation, excluded) in named.into_iter().zip(excluded) {
        let line = match (mutation.operator, mutation.home) {
            (Operator::FnValue, Home::Function(it)) => file.functions[it].lines.start,
            _ => mutation.mutant.line as usize,
        };
        if (keeps_same || !is_plainly_same(&file.text, &mutation))
            && !skipped.contains(&line)
            && !patterns.any_matches(&excluded, &mutation.mutant.name)
        {
            sources.mutations.push(mutation);
        }
    }
    sources.warnings.extend(patterns.warnings(&file.path));
    sources.files.push(file);
}

pub(crate) fn parse(path: &Path) -> Result<(String, syn::File), String> {
    let text = limited::read_to_string(path, limits::MAX_FILE_MIB).map_err(|it| it.to_string())?;
    parse_text(&text).map(|tree| (text, tree))
}

/// Parses a file's text. Call it inside [`limits::on_parser_stack`].
pub(crate) fn parse_text(text: &str) -> Result<syn::File, String> {
    syn::parse2(lex_within_limits(text)?)
        .map_err(|error| format!("line {}: {error}", error.span().start().line))
}

/// Refuses tokens that are nested too deeply to be walked inside [`limits::on_parser_stack`].
pub(crate) fn lex_within_limits(text: &str) -> Result<TokenStream, String> {
    let tokens = lex(text)?;
    limits::check_nesting(tokens.clone()).map(|()| tokens)
}

pub(crate) fn lex(text: &str) -> Result<TokenStream, String> {
    // A byte-order mark and a shebang are blanked and not removed, so that byte offsets stay true.
    let code = text.trim_start_matches('\u{feff}');
    let code = match code.strip_prefix("#!") {
        Some(rest) if !rest.trim_start().starts_with('[') => {
            &rest[rest.find('\n').unwrap_or(rest.len())..]
        }
        _ => code,
    };
    let blanked = " ".repeat(text.len() - code.len()) + code;
    blanked.parse().map_err(|error: proc_macro2::LexError| {
        format!("line {}: {error}", error.span().start().line)
    })
}

fn name_mutants(file: &SourceFile, index: usize, found: Vec<Found>) -> Vec<Mutation> {
    let text = &file.text;
    let first_line = text.len() - text.trim_start_matches('\u{feff}').len();
    let later_lines = text.match_indices('\n').map(|(at, _)| at + 1);
    let line_starts: Vec<usize> = [first_line].into_iter().chain(later_lines).collect();
    let mut occurrences: HashMap<u64, u64> = HashMap::new();
    let name = |found: Found| {
        let change = found.change;
        let line = line_starts.partition_point(|&start| start <= change.span.start);
        let column = text[line_starts[line - 1]..change.span.start]
            .chars()
            .count()
            + 1;

        // The id rests on the code around the edit, never on its position in the file.
        let squeezed = |code: &str| code.split_whitespace().collect::<String>();
        let (before, edited) = match &change.site {
            Some(site) if site.span.start <= change.span.start => (
                &text[site.span.start..change.span.start],
                &text[site.span.clone()],
            ),
            _ => ("", ""),
        };
        let identity = [
            &file.path,
            &found.owner,
            change.operator.name(),
            &squeezed(before),
            &squeezed(edited),
            &squeezed(&change.replacement),
        ];
        let identity = SipHasher13::new().hash(identity.join("\0").as_bytes());
        let occurrence = occurrences.entry(identity).or_default();
        *occurrence += 1;
        let id = SipHasher13::new_with_keys(identity, *occurrence).hash(&[]);

        Mutation {
            mutant: Mutant {
                id: format!("m{:014x}", id >> 8),
                name: format!("{}:{line}:{column}: {}", file.path, change.description),
                operator: change.operator.name().to_owned(),
                file: file.path.clone(),
                function: found.function,
                line: line as u32,
                column: column as u32,
                replacement: change.replacement,
                span: change.span,
            },
            file: index,
            operator: change.operator,
            home: found.home,
            site: found.site,
            copying: found.copying,
            condition: found.condition,
            swap: change.swap,
        }
    };
    found.into_iter().map(name).collect()
}
