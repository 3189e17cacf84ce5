//! The libraries' API, read from their source: rustdoc's JSON needs a nightly toolchain.

use std::path::Path;

use quote::ToTokens;
use syn::{Attribute, Field, ImplItem, Item, TraitItem, UseTree, Visibility};

use super::*;

const LIBRARIES: [&str; 4] = ["xds", "server", "client", "tonic"];
/// A new major version of one of these crates is a breaking change, since the API exposes its types or its recorder.
const PUBLIC_DEPENDENCIES: [&str; 8] =
    ["bytes", "http", "http-body", "metrics", "prost", "tokio", "tonic", "tower"];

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

/// An item's derived traits, and whether it is `non_exhaustive`.
fn attribute_facts(attributes: &[Attribute]) -> Vec<String> {
    let lists = attributes
        .iter()
        .filter(|entry| entry.path().is_ident("derive"))
        .filter_map(|entry| entry.meta.require_list().ok());
    let derived = lists.flat_map(|list| {
        text(&list.tokens).split(", ").map(|name| format!("impl {name}")).collect::<Vec<_>>()
    });
    derived
        .chain(attributes.iter().filter(|entry| entry.path().is_ident("non_exhaustive")).map(text))
        .collect()
}

fn field(field: &Field) -> String {
    format!("{} {}", text(&field.ident), text(&field.ty)).trim().into()
}

/// The name that a public item defines, and the facts about it.
fn definition(item: &Item) -> Option<(String, Vec<String>)> {
    let is_open =
        |attributes: &[Attribute]| attributes.iter().any(|entry| entry.path().is_ident("non_exhaustive"));
    Some(match item {
        Item::Fn(item) if is_public(&item.vis) => (text(&item.sig.ident), vec![text(&item.sig)]),
        Item::Struct(item) if is_public(&item.vis) => {
            let fields = item
                .fields
                .iter()
                .filter(|entry| is_public(&entry.vis))
                .map(|entry| format!("field {}", field(entry)));
            (
                text(&item.ident),
                [format!("struct{}", text(&item.generics))]
                    .into_iter()
                    .chain(attribute_facts(&item.attrs))
                    .chain(fields)
                    .collect(),
            )
        }
        Item::Enum(item) if is_public(&item.vis) => {
            let mut facts = attribute_facts(&item.attrs);
            // One more variant breaks a closed enum, and so must change this line.
            let count = if is_open(&item.attrs) { "any".into() } else { item.variants.len().to_string() };
            facts.push(format!("enum{} of {count}", text(&item.generics)));
            for variant in &item.variants {
                let count =
                    if is_open(&variant.attrs) { "any".into() } else { variant.fields.len().to_string() };
                facts.push(format!("variant {} of {count}", variant.ident));
                facts.extend(
                    variant
                        .fields
                        .iter()
                        .map(|entry| format!("variant {} with {}", variant.ident, field(entry))),
                );
            }
            (text(&item.ident), facts)
        }
        Item::Trait(item) if is_public(&item.vis) => {
            let methods = item
                .items
                .iter()
                .filter_map(|item| if let TraitItem::Fn(method) = item { Some(method) } else { None });
            let required = methods.clone().filter(|method| method.default.is_none()).count();
            let head = format!("trait: {}, which requires {required}", text(&item.supertraits));
            (text(&item.ident), methods.map(|method| text(&method.sig)).chain([head]).collect())
        }
        _ => return None,
    })
}

/// The type that an `impl` is for, and the facts that it adds.
fn implementation(item: &Item) -> Option<(String, Vec<String>)> {
    let Item::Impl(item) = item else { return None };
    if item.trait_.as_ref().is_some_and(|(_, path, _)| HIDDEN_TRAITS.iter().any(|name| path.is_ident(name))) {
        return None;
    }
    let of_trait = item.trait_.as_ref().map(|(_, path, _)| {
        format!("impl{} {} {}", text(&item.generics), text(path), text(&item.generics.where_clause))
    });
    let facts = item.items.iter().filter_map(|member| match member {
        ImplItem::Fn(method) if is_public(&method.vis) => {
            Some(format!("{} {}", text(&item.generics), text(&method.sig)))
        }
        ImplItem::Const(constant) if is_public(&constant.vis) => Some(format!("const {}", constant.ident)),
        ImplItem::Type(alias) => Some(format!("type {} = {}", alias.ident, text(&alias.ty))),
        _ => None,
    });
    Some((text(&item.self_ty).split('<').next()?.into(), facts.chain(of_trait).collect()))
}

#[test]
fn the_libraries_keep_their_api() {
    let mut lines = Vec::new();
    for library in LIBRARIES {
        let source = PathBuf::from(format!("{ROOT}/crates/steerway-{library}/src"));
        let root = syn::parse_file(&fs::read_to_string(source.join("lib.rs")).unwrap()).unwrap();
        let uses = root.items.iter().filter_map(|item| {
            if let Item::Use(item) = item { is_public(&item.vis).then_some(&item.tree) } else { None }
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
                .filter(|(name, _)| defined.iter().any(|(defined, _)| defined == name));
            for (name, facts) in added.chain(defined.iter().cloned()) {
                lines.extend(facts.iter().map(|fact| format!("steerway_{library}::{name}: {}", fact.trim())));
            }
        }
    }
    let manifest = fs::read_to_string(format!("{ROOT}/Cargo.toml")).unwrap();
    lines.extend(PUBLIC_DEPENDENCIES.map(|name| {
        let version = regex::Regex::new(&format!(r#"\n{name} = [^"]*"(0\.\d+|\d+)"#)).unwrap();
        format!("shows {name} {}", &version.captures(&manifest).unwrap()[1])
    }));
    keep("libraries", lines);
}

/// Checks at compile time the auto traits, which no signature shows.
const _: () = {
    use steerway_client as client;
    use steerway_server as server;

    const fn assert_send_sync<T: Send + Sync + Unpin + 'static>() {}
    const fn assert_send<T: Send + Unpin + 'static>() {}
    assert_send_sync::<(Resource, ResourceType, server::Version, server::InvalidResource)>();
    assert_send_sync::<(
        server::Server,
        server::Builder,
        server::Store,
        server::Batch,
        server::View,
        server::Client,
        server::Hello,
    )>();
    assert_send_sync::<(
        client::Client,
        client::Builder,
        client::Bootstrap,
        client::BootstrapBuilder,
        client::BootstrapError,
    )>();
    assert_send_sync::<(client::Watch<Resource>, client::State<Resource>, client::Tls, client::Csds)>();
    assert_send_sync::<(
        steerway_tonic::Channel,
        steerway_tonic::Builder,
        steerway_tonic::Error,
        steerway_tonic::ChannelStatus,
    )>();
    assert_send::<(steerway_tonic::ResponseFuture, steerway_tonic::ResponseBody)>();
};
