//! `#[derive(Config)]`. This is not public API.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, Expr, ExprLit, Field, Lit, LitStr, Result, Type};

/// Makes a struct the definition of a map in the files, by implementing `Keys` and `Format` of
/// `steerway_model::config`. The struct's `Default` has the values of the keys that are left out.
///
/// On the struct, `#[config(id = "cors", called = "`cors`")]` gives its name in the JSON Schema and in errors.
/// These may follow, and each names a function of the struct:
///
/// - `prepare`: `fn prepare(fields: &mut Fields, reader: &mut Reader)` runs before the keys are read. It may
///   exclude keys, and set the reader's context for this map.
/// - `validate`: `fn validate(&self, fields: Fields, reader: &mut Reader)` checks keys against each other.
/// - `build = T`: `fn build(self, fields: Fields, reader: &mut Reader) -> Option<T>` makes `T` the format's value.
///
/// Each field is a key, and its doc comment is the key's description. It has one of these:
///
/// - `#[key(format = F)]`, where the field's type is `F`'s value or an `Option` of it. With `required = "EXAMPLE"`
///   the key must be written, and the error shows the example.
/// - `#[key(flatten = K)]`, for the keys of `K: Keys` in the same map.
#[proc_macro_derive(Config, attributes(config, key))]
pub fn derive_config(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(&syn::parse_macro_input!(input as DeriveInput)).unwrap_or_else(Error::into_compile_error).into()
}

/// The code that one field adds to each function of `Keys`.
struct KeyCode {
    has_key: TokenStream,
    properties: TokenStream,
    read: TokenStream,
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(input, "only a struct can derive `Config`"));
    };
    let keys = data.fields.iter().map(key_code).collect::<Result<Vec<_>>>()?;
    let has_key = keys.iter().map(|key| &key.has_key);
    let properties = keys.iter().map(|key| &key.properties);
    let read = keys.iter().map(|key| &key.read);
    let format = format_impl(input)?;
    let name = &input.ident;
    Ok(quote! {
        const _: () = {
            use ::steerway_model::config as config;

            impl config::Keys for #name {
                type Value = Self;

                fn has_key(key: &str) -> bool {
                    false #(|| #has_key)*
                }

                fn properties() -> Vec<config::Property> {
                    let mut properties = Vec::new();
                    #(#properties)*
                    properties
                }

                fn read_keys(fields: config::Fields, reader: &mut config::Reader) -> Self {
                    let mut this = Self::default();
                    #(#read)*
                    this
                }
            }

            #format
        };
    })
}

fn format_impl(input: &DeriveInput) -> Result<TokenStream> {
    let mut id: Option<LitStr> = None;
    let mut called: Option<LitStr> = None;
    let mut prepare = None;
    let mut validate = None;
    let mut built: Option<Type> = None;
    for attribute in named(&input.attrs, "config") {
        attribute.parse_nested_meta(|meta| {
            match meta.path.require_ident()?.to_string().as_str() {
                "id" => id = Some(meta.value()?.parse()?),
                "called" => called = Some(meta.value()?.parse()?),
                "prepare" => prepare = Some(quote!(Self::prepare(&mut fields, reader);)),
                "validate" => validate = Some(quote!(Self::validate(&this, fields, reader);)),
                "build" => built = Some(meta.value()?.parse()?),
                _ => return Err(meta.error("use `id`, `called`, `prepare`, `validate` or `build`")),
            }
            Ok(())
        })?;
    }
    let name = &input.ident;
    let (Some(id), Some(called)) = (id, called) else {
        return Err(Error::new_spanned(name, "add `#[config(id = \"...\", called = \"...\")]`"));
    };
    let (value_type, value) = match built {
        Some(built) => (quote!(#built), quote!(Self::build(this, fields, reader))),
        None => (quote!(Self), quote!(Some(this))),
    };
    Ok(quote! {
        impl config::Format for #name {
            type Value = #value_type;

            fn read(node: &config::Node, reader: &mut config::Reader) -> Option<#value_type> {
                let mut fields = config::read_map::<Self>(node, #called, reader)?;
                let context = reader.context.clone();
                #prepare
                let this = <Self as config::Keys>::read_keys(fields, reader);
                #validate
                let value = #value;
                reader.context = context;
                value
            }

            fn schema(definitions: &mut config::Definitions) -> config::Json {
                definitions.define(#id, &<Self as config::Keys>::properties())
            }
        }
    })
}

fn key_code(field: &Field) -> Result<KeyCode> {
    let Some(name) = &field.ident else { return Err(Error::new_spanned(field, "give the field a name")) };
    let mut format: Option<Type> = None;
    let mut flattened: Option<Type> = None;
    let mut example: Option<LitStr> = None;
    for attribute in named(&field.attrs, "key") {
        attribute.parse_nested_meta(|meta| {
            match meta.path.require_ident()?.to_string().as_str() {
                "format" => format = Some(meta.value()?.parse()?),
                "flatten" => flattened = Some(meta.value()?.parse()?),
                "required" => example = Some(meta.value()?.parse()?),
                _ => return Err(meta.error("use `format`, `required` or `flatten`")),
            }
            Ok(())
        })?;
    }
    if let Some(keys) = flattened {
        let keys = quote!(<#keys as config::Keys>);
        return Ok(KeyCode {
            has_key: quote!(#keys::has_key(key)),
            properties: quote!(properties.extend(#keys::properties());),
            read: quote!(this.#name = #keys::read_keys(fields, reader);),
        });
    }
    let format = format.ok_or_else(|| Error::new_spanned(name, "add `#[key(format = ...)]`"))?;
    let format = quote!(<#format as config::Format>);
    let key = name.unraw().to_string();
    let description = doc_comment(&field.attrs);
    if description.is_empty() {
        return Err(Error::new_spanned(name, "add a doc comment: it describes the key in the JSON Schema"));
    }
    let is_required = example.is_some();
    let node = match example {
        Some(example) => quote!(reader.require(fields, #key, #example)),
        None => quote!(fields.get(#key)),
    };
    Ok(KeyCode {
        has_key: quote!(key == #key),
        properties: quote! {
            properties.push(config::Property {
                key: #key,
                description: #description,
                is_required: #is_required,
                schema: #format::schema,
            });
        },
        read: quote! {
            if let Some(value) = #node.and_then(|node| #format::read(node, reader)) {
                this.#name = value.into();
            }
        },
    })
}

fn named<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = named(attributes, "doc").filter_map(|attribute| {
        match &attribute.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        }
    });
    lines.collect::<Vec<_>>().join(" ")
}
