//! The libraries' API, read from their source: rustdoc's JSON needs a nightly toolchain.

use std::path::Path;

use quote::ToTokens;
use syn::{Attribute, Field, ImplItem, Item, TraitItem, UseTree, Visibility};

use super::*;

const LIBRARIES: [&str; 4] = ["xds", "server", "client", "tonic"];
/// A new major version of one of these is a break, since its types or its recorder show in the API.
const SHOWN: [&str; 8] = ["bytes", "http", "http-body", "metrics", "prost", "tokio", "tonic", "tower"];

const HIDDEN_TRAITS: [&str; 1] = ["Refers"];

fn text(tokens: &impl ToTokens) -> String {
    let tight = [" ::", ":: ", " <", "< ", " >", " ,", " :", "& ", " (", "? "];
    let text = tight
        .iter()
        .fold(tokens.to_token_stream().to_string(), |text, spaced| text.replace(spaced, spaced.trim()));
    text.replace("(mut self", "(self").replace(",)", ")")
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn files_below(folder: &Path) -> Vec<Vec<Item>> {
    let read = |path: PathBuf| match path.is_dir() {
        true => files_below(&path),
        false => vec![syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap().items],
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

fn leaves(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => leaves(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        name => vec![text(name)],
    }
}

/// Its traits, and whether it may grow.
fn marks(attributes: &[Attribute]) -> Vec<String> {
    let lists = attributes
        .iter()
        .filter(|one| one.path().is_ident("derive"))
        .filter_map(|one| one.meta.require_list().ok());
    let derived = lists.flat_map(|list| {
        text(&list.tokens).split(", ").map(|name| format!("impl {name}")).collect::<Vec<_>>()
    });
    derived.chain(attributes.iter().filter(|one| one.path().is_ident("non_exhaustive")).map(text)).collect()
}

fn field(field: &Field) -> String {
    format!("{} {}", text(&field.ident), text(&field.ty)).trim().into()
}

/// The name that a public item defines, and all that holds of it.
fn definition(item: &Item) -> Option<(String, Vec<String>)> {
    let is_open =
        |attributes: &[Attribute]| attributes.iter().any(|one| one.path().is_ident("non_exhaustive"));
    Some(match item {
        Item::Fn(own) if is_public(&own.vis) => (text(&own.sig.ident), vec![text(&own.sig)]),
        Item::Struct(own) if is_public(&own.vis) => {
            let fields = own
                .fields
                .iter()
                .filter(|one| is_public(&one.vis))
                .map(|one| format!("field {}", field(one)));
            (
                text(&own.ident),
                [format!("struct{}", text(&own.generics))]
                    .into_iter()
                    .chain(marks(&own.attrs))
                    .chain(fields)
                    .collect(),
            )
        }
        Item::Enum(own) if is_public(&own.vis) => {
            let mut facts = marks(&own.attrs);
            // One more variant breaks a closed enum, and so must change this line.
            let count = if is_open(&own.attrs) { "any".into() } else { own.variants.len().to_string() };
            facts.push(format!("enum{} of {count}", text(&own.generics)));
            for variant in &own.variants {
                let count =
                    if is_open(&variant.attrs) { "any".into() } else { variant.fields.len().to_string() };
                facts.push(format!("variant {} of {count}", variant.ident));
                facts.extend(
                    variant.fields.iter().map(|one| format!("variant {} with {}", variant.ident, field(one))),
                );
            }
            (text(&own.ident), facts)
        }
        Item::Trait(own) if is_public(&own.vis) => {
            let methods = own
                .items
                .iter()
                .filter_map(|item| if let TraitItem::Fn(method) = item { Some(method) } else { None });
            let required = methods.clone().filter(|method| method.default.is_none()).count();
            let head = format!("trait: {}, which requires {required}", text(&own.supertraits));
            (text(&own.ident), methods.map(|method| text(&method.sig)).chain([head]).collect())
        }
        _ => return None,
    })
}

/// The type that an `impl` is for, and what it adds to that.
fn implementation(item: &Item) -> Option<(String, Vec<String>)> {
    let Item::Impl(own) = item else { return None };
    if own.trait_.as_ref().is_some_and(|(_, path, _)| HIDDEN_TRAITS.iter().any(|name| path.is_ident(name))) {
        return None;
    }
    let of_trait = own.trait_.as_ref().map(|(_, path, _)| {
        format!("impl{} {} {}", text(&own.generics), text(path), text(&own.generics.where_clause))
    });
    let facts = own.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) if is_public(&method.vis) => {
            Some(format!("{} {}", text(&own.generics), text(&method.sig)))
        }
        ImplItem::Const(constant) if is_public(&constant.vis) => Some(format!("const {}", constant.ident)),
        ImplItem::Type(alias) => Some(format!("type {} = {}", alias.ident, text(&alias.ty))),
        _ => None,
    });
    Some((text(&own.self_ty).split('<').next()?.into(), facts.chain(of_trait).collect()))
}

#[test]
fn the_libraries_keep_their_api() {
    let mut lines = Vec::new();
    for library in LIBRARIES {
        let source = PathBuf::from(format!("{ROOT}/crates/steerway-{library}/src"));
        let root = syn::parse_file(&fs::read_to_string(source.join("lib.rs")).unwrap()).unwrap();
        let uses = root.items.iter().filter_map(|item| {
            if let Item::Use(own) = item { is_public(&own.vis).then_some(&own.tree) } else { None }
        });
        let exported: Vec<_> = uses.flat_map(leaves).collect();
        lines.extend(exported.iter().map(|name| format!("steerway_{library}::{name}")));
        // Each type has its `impl`s in its own file.
        for items in files_below(&source) {
            let defined: Vec<_> =
                items.iter().filter_map(definition).filter(|(name, _)| exported.contains(name)).collect();
            let added = items
                .iter()
                .filter_map(implementation)
                .filter(|(name, _)| defined.iter().any(|(own, _)| own == name));
            for (name, facts) in added.chain(defined.iter().cloned()) {
                lines.extend(facts.iter().map(|fact| format!("steerway_{library}::{name}: {}", fact.trim())));
            }
        }
    }
    let manifest = fs::read_to_string(format!("{ROOT}/Cargo.toml")).unwrap();
    lines.extend(SHOWN.map(|name| {
        let version = regex::Regex::new(&format!(r#"\n{name} = [^"]*"(0\.\d+|\d+)"#)).unwrap();
        format!("shows {name} {}", &version.captures(&manifest).unwrap()[1])
    }));
    keep("libraries", lines);
}

/// What no signature shows. That this compiles is the test.
const _: () = {
    use steerway_client as client;
    use steerway_server as server;

    const fn is_shared<T: Send + Sync + Unpin + 'static>() {}
    const fn is_sent<T: Send + Unpin + 'static>() {}
    is_shared::<(Resource, ResourceType, server::Version, server::InvalidResource)>();
    is_shared::<(
        server::Server,
        server::Builder,
        server::Store,
        server::Batch,
        server::View,
        server::Client,
        server::Hello,
    )>();
    is_shared::<(
        client::Client,
        client::Builder,
        client::Bootstrap,
        client::BootstrapBuilder,
        client::BootstrapError,
    )>();
    is_shared::<(client::Watch<Resource>, client::State<Resource>, client::Tls, client::Csds)>();
    is_shared::<(
        steerway_tonic::Channel,
        steerway_tonic::Builder,
        steerway_tonic::Error,
        steerway_tonic::ChannelStatus,
    )>();
    is_sent::<(steerway_tonic::ResponseFuture, steerway_tonic::ResponseBody)>();
};
