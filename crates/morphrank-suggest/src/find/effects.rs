//! Finds which functions visibly touch files, processes or the network, themselves or through
//! others.
//!
//! Calls are matched by name, so this errs towards caution. It cannot see into dependencies.

use std::collections::{BTreeSet, HashMap};

use morphrank_mutate::tree::{Function, Module, Tree};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{ForeignItem, Item};

use super::exports::imports;

const FILES: &str = "touches files";
const PROCESSES: &str = "touches processes";
const NETWORK: &str = "touches the network";
const FOREIGN: &str = "calls foreign code";

/// Returns the effect that a word suggests. A word is a module or a crate if `::` follows it, and
/// otherwise a type or a function.
fn effect_of(word: &str, is_prefix: bool) -> Option<&'static str> {
    match (word, is_prefix) {
        ("fs" | "fs_err" | "tempfile" | "walkdir" | "rusqlite", true)
        | ("File" | "OpenOptions" | "Path" | "PathBuf" | "set_current_dir" | "stdin", _) => {
            Some(FILES)
        }
        ("process" | "duct" | "xshell", true) => Some(PROCESSES),
        ("reqwest" | "ureq" | "hyper" | "curl" | "socket2" | "mio", true)
        | ("TcpStream" | "TcpListener" | "UdpSocket" | "to_socket_addrs", _)
        | ("UnixStream" | "UnixListener" | "UnixDatagram", _) => Some(NETWORK),
        ("libc" | "nix" | "rustix", true) => Some(FOREIGN),
        _ => None,
    }
}

/// Returns the words of some code, and the punctuation and brackets between them.
pub(super) fn words(tokens: TokenStream) -> Vec<String> {
    let (mut words, mut open) = (Vec::new(), vec![tokens.into_iter()]);
    while let Some(tokens) = open.last_mut() {
        match tokens.next() {
            Some(TokenTree::Group(group)) => {
                words.push("(".to_owned());
                open.push(group.stream().into_iter());
            }
            Some(other) => words.push(other.to_string()),
            None => drop(open.pop()),
        }
    }
    words
}

fn effect_in_path(path: &[String]) -> Option<&'static str> {
    let mut steps = path.iter().enumerate();
    steps.find_map(|(at, word)| effect_of(word, at + 1 < path.len() || path[0] == "std"))
}

/// Each name has its effect, or none if it is a type of the module's own. `*` is a glob over things with effects.
type Names = HashMap<String, Option<&'static str>>;

fn risky_names(module: &Module) -> Names {
    let mut names = HashMap::new();
    for item in &module.items {
        match item {
            Item::Use(it) => {
                let risky = imports(&it.tree).into_iter();
                names.extend(
                    risky.filter_map(|it| Some((it.name, Some(effect_in_path(&it.path)?)))),
                );
            }
            Item::ForeignMod(it) => names.extend(it.items.iter().filter_map(|it| match it {
                ForeignItem::Fn(it) => Some((it.sig.ident.to_string(), Some(FOREIGN))),
                _ => None,
            })),
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. }) => {
                names.entry(ident.to_string()).or_default();
            }
            _ => {}
        }
    }
    names
}

/// This is a function or a macro.
struct Code {
    /// Callers write it in these ways, such as `name`, `.name` or `Type::name`.
    keys: Vec<String>,
    calls: BTreeSet<String>,
    effect: Option<&'static str>,
}

fn read(words: &[String], owner: &str, risky: &Names) -> Code {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let (mut calls, mut effect) = (BTreeSet::new(), risky.get("*").copied().flatten());
    for (at, own) in words.iter().enumerate() {
        let before = |steps: usize| word(at.wrapping_sub(steps));
        let is_prefix = word(at + 1) == ":" && word(at + 2) == ":";
        let (known, is_in_path) = (risky.get(own), before(1) == ":" && before(2) == ":");
        if known != Some(&None) || is_in_path {
            effect = effect
                .or(effect_of(own, is_prefix))
                .or(known.copied().flatten());
        }
        calls.insert(match (before(3), before(2), before(1)) {
            (_, _, ".") => format!(".{own}"),
            ("Self", ":", ":") => format!("{owner}::{own}"),
            (it, ":", ":") if it.starts_with(char::is_uppercase) => format!("{it}::{own}"),
            _ => own.clone(),
        });
    }
    let keys = Vec::new();
    Code {
        keys,
        calls,
        effect,
    }
}

/// Returns the effect of each function, if it has one, and then that of each macro.
pub(super) fn effects(tree: &Tree, functions: &[Function<'_>]) -> Vec<Option<&'static str>> {
    let modules = tree.modules.iter();
    let risky: HashMap<_, _> = modules.map(|it| (&it.path, risky_names(it))).collect();
    let of_function = |function: &Function<'_>| {
        let mut tokens = function.signature.inputs.to_token_stream();
        function.body.to_tokens(&mut tokens);
        let (name, owner) = (function.signature.ident.to_string(), function.owner_name());
        let keys = match &owner {
            Some(owner) => vec![format!("{owner}::{name}"), format!(".{name}")],
            None => vec![name],
        };
        let risky = &risky[&function.module.path];
        let code = read(&words(tokens), &owner.unwrap_or_default(), risky);
        Code { keys, ..code }
    };
    let mut codes = Vec::from_iter(functions.iter().map(of_function));
    for module in &tree.modules {
        for item in &module.items {
            if let Item::Macro(it) = item {
                let keys = Vec::from_iter(it.ident.iter().map(ToString::to_string));
                let code = read(&words(it.mac.tokens.clone()), "", &risky[&module.path]);
                codes.push(Code { keys, ..code });
            }
        }
    }

    let mut effects = Vec::from_iter(codes.iter().map(|it| it.effect));
    let mut callers: HashMap<&String, Vec<usize>> = HashMap::new();
    for (at, code) in codes.iter().enumerate() {
        (code.calls.iter()).for_each(|key| callers.entry(key).or_default().push(at));
    }
    let mut pending = Vec::from_iter((0..codes.len()).filter(|&at| effects[at].is_some()));
    while let Some(callee) = pending.pop() {
        let keys = codes[callee].keys.iter();
        for caller in keys.filter_map(|key| callers.remove(key)).flatten() {
            if effects[caller].is_none() {
                effects[caller] = effects[callee];
                pending.push(caller);
            }
        }
    }
    effects
}
