//! No file or folder under `src/` imports itself by way of others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Ident, ItemMod, ItemUse, UseTree};

/// A path from the crate's root, as in `["data", "read", "sheet"]`.
type Name = Vec<String>;
type Graph = BTreeMap<Name, BTreeSet<Name>>;

/// The paths that one file names, outside its tests.
#[derive(Default)]
struct Module {
    imports: Vec<Name>,
    /// Those written out in the code.
    mentions: Vec<Name>,
}

impl Module {
    fn add_imports(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |last: &Ident| [prefix, &[last.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_imports(&with(&path.ident), &path.tree),
            UseTree::Name(name) => self.imports.push(with(&name.ident)),
            UseTree::Rename(name) => self.imports.push(with(&name.ident)),
            UseTree::Glob(_) => self.imports.push(prefix.to_vec()),
            UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|tree| self.add_imports(prefix, tree)),
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_imports(&[], &item.tree);
    }

    fn visit_item_mod(&mut self, _: &ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.mentions.push(
                path.segments
                    .iter()
                    .map(|part| part.ident.to_string())
                    .collect(),
            );
        }
        visit::visit_path(self, path);
    }
}

fn modules() -> BTreeMap<Name, Module> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let pattern = format!("{}/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()));
    let mut modules = BTreeMap::new();
    for path in glob::glob(&pattern).unwrap().flatten() {
        let inner = path.strip_prefix(&root).unwrap().with_extension("");
        let mut name: Name = inner
            .iter()
            .map(|part| part.to_str().unwrap().to_owned())
            .collect();
        name.retain(|part| part != "mod" && part != "lib");
        if !name
            .iter()
            .any(|part| ["tests", "testing", "main"].contains(&part.as_str()))
        {
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap());
            modules.insert(name, module);
        }
    }
    modules
}

/// The file that defines what `path` means in the file `from`, through any re-exports.
fn resolve(modules: &BTreeMap<Name, Module>, from: &Name, path: &[String]) -> Option<Name> {
    let mut at = from.clone();
    for (depth, part) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(part)].concat();
        match part.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ if depth == 0 => return None,
            _ => {
                let export = modules[&at]
                    .imports
                    .iter()
                    .find(|import| import.last() == Some(part));
                return export.map_or(Some(at.clone()), |export| resolve(modules, &at, export));
            }
        }
    }
    Some(at)
}

/// Which files each file imports.
fn files() -> Graph {
    let modules = modules();
    let imported = |(name, module): (&Name, &Module)| {
        let paths = module.imports.iter().chain(&module.mentions);
        let others = paths
            .filter_map(|path| resolve(&modules, name, path))
            .filter(|other| other != name);
        (name.clone(), others.collect())
    };
    modules.iter().map(imported).collect()
}

/// Whatever lies on a cycle: what is left once all that starts or ends a chain is taken away.
fn cycles(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph
            .values_mut()
            .for_each(|imports| imports.retain(|name| before.contains_key(name)));
        graph.retain(|name, imports| {
            !imports.is_empty() && before.values().any(|own| own.contains(name))
        });
        if graph == before {
            return graph;
        }
    }
}

#[test]
fn no_file_lies_on_an_import_cycle() {
    let name = |text: &str| text.split('/').map(String::from).collect::<Name>();
    let mut files = files();
    assert_eq!(cycles(files.clone()), Graph::new());

    // The check sees through re-exports, and so finds a cycle that is added.
    files
        .entry(name("data/panel"))
        .or_default()
        .insert(name("models/registry"));
    assert!(cycles(files).contains_key(&name("models/contract")));
}

#[test]
fn no_stage_lies_on_an_import_cycle() {
    let mut stages = Graph::new();
    for (name, imports) in files().into_iter().filter(|(name, _)| !name.is_empty()) {
        let others = imports
            .iter()
            .map(|other| other[..1].to_vec())
            .filter(|other| other[0] != name[0]);
        stages.entry(name[..1].to_vec()).or_default().extend(others);
    }
    assert_eq!(cycles(stages), Graph::new());
}
